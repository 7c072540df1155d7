"""Capture with a language model. It is off until the user names a provider."""

from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.memory.llm import progress
from foreword.memory.llm.endpoint import Endpoint
from foreword.memory.llm.worker import FAULT_AREA, Worker, is_on
from foreword.storage.database import Database

_WATCHED = (Kind.START, Kind.PROMPT, Kind.ANSWER, Kind.COMPACTING, Kind.END)


def on_event(request: Request, event: Event) -> None:
    if is_on(request) and event.kind in _WATCHED:
        request.runtime.get(Worker).on_hook(request, event)


def status(request: Request) -> dict[str, object]:
    if not is_on(request):
        return {"summary": ""}
    llm = request.settings.llm
    with request.runtime.get(Database).read() as connection:
        usage, waiting = progress.usage_today(connection), len(progress.pending(connection))
    try:
        where = f"redacted prose is sent to {llm.model} at {Endpoint.of(request).host}"
    except ForewordError as error:
        where = f"capture with a model cannot run ({error})"
    return {
        "summary": f"{where}: {usage.calls} of {llm.max_calls_per_day} calls today,"
        f" {usage.input_tokens + usage.output_tokens} tokens, {waiting} sessions waiting",
        "provider": llm.provider,
        "model": llm.model,
        "waiting": waiting,
        **usage._asdict(),
    }


def checks(request: Request) -> list[Check]:
    """No call is made, since it would cost money. A failed one stands as a fault."""
    if not is_on(request):
        return []
    try:
        Endpoint.of(request)
    except ForewordError as error:
        return [_fault(str(error))]
    if fault := request.runtime.log.standing(FAULT_AREA):
        return [_fault(fault.cause)]
    return [Check(FAULT_AREA, "note", str(status(request)["summary"]))]


def _fault(message: str) -> Check:
    return Check(FAULT_AREA, "fault", message, "what is unread waits, and is sent once this works")
