"""One run of a hook: parse, record, recall, render, schedule.

Nothing here raises. Each step that fails becomes a fault, and the others go on.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from foreword import client, hosts
from foreword.app import upkeep
from foreword.app.wiring import App
from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.hosts.base import Delivery, Host
from foreword.text.cutting import repaired

# The host waits even for a hook that only records, or the session's next event could overtake it
# while a daemon starts. It waits only this share of the deadline.
RECORDING_SHARE = 0.5


class Hook(NamedTuple):
    host: Host
    payload: dict[str, object]
    events: list[Event]  # at least one; the reply is to the last
    request: Request


def run(
    app: App,
    host: str,
    body: bytes,
    delivery: Delivery,
    stored: Callable[[float], None],
    answer: Callable[[bytes], None],
) -> None:
    """`stored` gets how long the host should wait, once the events are safe. Then `answer` gets
    what the hook is to print."""
    with app.scheduler.in_hook() as answered:
        hook = parse(app, host, body, delivery)
        if hook:  # also where Foreword is off: that is noted, to keep the transcript out as well
            _record(app, hook)
        stored(seconds := seconds_allowed(hook))
        if not (hook and hook.request.settings.enabled):
            answer(b"")
            return

        request, last = hook.request, hook.events[-1]
        if last.kind is Kind.START:
            with app.log.guard("memory upkeep"):
                app.memory_writer.restore_after_expiry(request)
        given, output = None, b""
        # Parallel tool calls of one agent must not both be given what is due only once.
        with app.replies.join((last.host, last.session, last.subagent)):
            with app.log.guard(request.fault_area("context")):
                seconds -= max(0.0, time.time() - delivery.time)
                given = app.context.reply(request, hook.events, seconds)
                if given.reply.context or given.reply.notice:
                    output = hook.host.render(hook.payload, last, given.reply)
            # Joined before the host can send its next event.
            in_session_order = app.follow_ups.join((last.host, last.session))
        answer(output)
        answered.set()

        with in_session_order:
            if given:
                with app.log.guard(request.fault_area("record of injections")):
                    app.context.remember(request, hook.events, given)
            for event in hook.events:
                upkeep.after_event(app, request, event)


def queue(app: App, host: str, body: bytes, delivery: Delivery) -> float:
    """Keep the events for a daemon that is not up yet. Gives how long the host should wait."""
    from foreword.history.recording import queue

    if hook := parse(app, host, body, delivery):
        for event in hook.events:
            with app.log.guard(hook.request.fault_area("queue")):
                if entry := queue.hook_entry(app.secrets, hook.request, event):
                    queue.add(app.home, entry)
    return seconds_allowed(hook)


def parse(app: App, host_name: str, body: bytes, delivery: Delivery) -> Hook | None:
    with app.log.guard(f"{host_name} payload"):
        host, payload = hosts.get(host_name), decode(body)
        if events := host.events(payload, delivery, app.host_sessions):
            last = events[-1]
            request = Request.of(app.home, Path(last.folder), delivery.env, last.compartment)
            if not request.settings.enabled:
                app.log.debug(request, "skip", reason="disabled")
            return Hook(host, payload, events, request)
    return None


def seconds_allowed(hook: Hook | None) -> float:
    """From the start of the hook."""
    if not (hook and hook.request.settings.enabled):
        return 0
    last = hook.events[-1]
    only_records = last.kind is Kind.TOOL or not last.accepts_context
    return hook.request.settings.timeout / 1000 * (RECORDING_SHARE if only_records else 1)


def _record(app: App, hook: Hook) -> None:
    request = hook.request
    for event in hook.events:
        with app.log.guard(request.fault_area("hook")):
            app.recorder.record(request, event)
            is_compaction = event.kind is Kind.COMPACTED or event.source == "compact"
            if is_compaction and request.settings.enabled:
                app.catch_up.before_restore(request, event)


def decode(body: bytes) -> dict[str, object]:
    if len(body) > client.MAX_BODY_BYTES:
        raise ForewordError(f"the payload is over {client.MAX_BODY_BYTES >> 20} MB and was skipped")
    try:
        payload = repaired(json.loads(body.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError) as error:
        raise ForewordError(f"the hook's stdin is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise ForewordError("the hook's stdin is not a JSON object")
    return payload
