"""Which model reads a session."""

from foreword.core.language_model import Model
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.hosts import headless
from foreword.memory.learn.endpoint import Endpoint
from foreword.memory.learn.providers import PROVIDERS


def model_for(request: Request, session_host: str, named_host: str = "") -> Model | None:
    """None where the session's own host cannot read it, and the user has named no other."""
    llm = request.settings.llm
    if request.settings_stop_learning:
        problems = "; ".join(request.settings_problems)
        raise ForewordError(f"nothing is sent until the settings are fixed: {problems}")
    if llm.provider in PROVIDERS and not named_host:
        return Endpoint.of(request)
    if not (host := named_host or llm.host) and session_host not in headless.CLIS:
        return None
    model = llm.model if llm.provider == "host" else ""
    cli = headless.cli(host or session_host, model, request.env)
    cli.locate()
    return cli
