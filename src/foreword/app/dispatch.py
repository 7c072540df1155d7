"""Running an operation whose arguments came as JSON."""

import inspect
import json

import msgspec

from foreword.app import operations
from foreword.app.wiring import App
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.text.cutting import repaired, valid


def run(app: App, request: Request, name: str, body: bytes) -> bytes:
    """The result travels with any problems in the settings, so that every command names them."""
    if name not in operations.BY_NAME:
        raise ForewordError(
            f"the running daemon has no operation {name}; run `foreword stop` and try again"
        )
    method = operations.BY_NAME[name].method(app)
    signature, (values, named) = inspect.signature(method), repaired(json.loads(body))
    if key := named.pop("in_project", None):  # the page can ask about any project
        request = app.projects.request_about(request, str(key))
    try:
        _, *given = signature.bind(request, *values, **named).arguments.items()
        checked = {
            key: msgspec.convert(value, signature.parameters[key].annotation)
            for key, value in given
        }
    except (TypeError, msgspec.ValidationError) as error:
        raise ForewordError(f"bad argument for {name}: {error}") from None
    result = method(request, **checked)
    return msgspec.json.encode([result, list(map(valid, request.settings_problems))])
