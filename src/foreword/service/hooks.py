"""One run of a hook: payload to events, events to the record, and context back to the host.

Nothing here raises. Each step that fails becomes a fault, and the others go on. The sources are
imported where they are used, since the hand-off needs only `queue` and must start quickly.
"""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING

from foreword import client, hosts
from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.errors import ForewordError
from foreword.hosts.base import Delivery
from foreword.service import features
from foreword.text.cutting import repaired

if TYPE_CHECKING:
    from foreword.context.assembly import Assembly

# The host waits even for a hook that only records, or the session's next event could overtake it
# while a daemon starts. It waits only this share of the deadline.
RECORDING_SHARE = 0.5


class Hook:
    def __init__(self, runtime: Runtime, host: str, body: bytes, delivery: Delivery) -> None:
        self._delivery = delivery
        self._events: list[Event] = []
        self._is_enabled = False
        self._assembly: Assembly | None = None
        with runtime.log.guard(f"{host} payload"):
            self._host = hosts.get(host)
            self._payload = decode(body)
            if events := self._host.events(self._payload, delivery):
                last = events[-1]
                self._request = Request(runtime, Path(last.folder), delivery.env, last.compartment)
                self._events, self._is_enabled = events, self._request.settings.enabled
                if not self._is_enabled:
                    self._request.debug("skip", reason="disabled")

    @property
    def seconds_allowed(self) -> float:
        """How long the host waits, from the start of the hook."""
        if not self._is_enabled:
            return 0
        last = self._events[-1]
        only_records = last.kind is Kind.TOOL or not last.accepts_context
        return self._request.settings.timeout / 1000 * (RECORDING_SHARE if only_records else 1)

    @property
    def session(self) -> tuple[str, str] | None:
        return (self._events[-1].host, self._events[-1].session) if self._events else None

    @property
    def agent(self) -> tuple[object, str] | None:
        """A subagent has a context of its own."""
        return (self.session, self._events[-1].subagent) if self._events else None

    def queue(self) -> None:
        """Like `record`, where there is no daemon."""
        for event in self._events:
            with self._request.guard("queue"):
                from foreword.history.recording import queue

                queue.put(self._request, event)

    def record(self) -> None:
        """Where Foreword is off this notes only that, to keep the transcript out as well."""
        for event in self._events:
            with self._request.guard("hook"):
                from foreword.service import recording

                recording.record(self._request, event)

    def answer(self) -> bytes:
        if not self._is_enabled:
            return b""
        with self._request.guard("context"):
            from foreword.context.assembly import Assembly

            waited = max(0.0, time.time() - self._delivery.time)
            self._assembly = Assembly(self._request, self._events, self.seconds_allowed - waited)
            reply = self._assembly.reply()
            if reply.context or reply.notice:
                return self._host.render(self._payload, self._events[-1], reply)
        return b""

    def follow_up(self) -> None:
        """What can wait until the host has its answer."""
        if self._assembly:
            with self._request.guard("record of injections"):
                self._assembly.remember()
        if self._is_enabled:
            for event in self._events:
                features.on_event(self._request, event)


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
