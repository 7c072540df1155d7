"""The record of what was injected, and of whether the agent went on to use it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Integer, Text, bindparam, func, insert, select, update

from foreword.context import restore
from foreword.context.turn import Item
from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.history.sessions import recorded_id
from foreword.storage.database import Database
from foreword.storage.tables.context import injected_items, injected_quotes, injections
from foreword.storage.tables.history import messages, sessions
from foreword.text.cutting import byte_size

_ADD = insert(injections).prefix_with("OR IGNORE")
_ADD_ITEMS = insert(injected_items)
_MESSAGE = bindparam("message", type_=Integer)
_SESSION_OF_MESSAGE = select(messages.c.session_id).where(messages.c.id == _MESSAGE)
# This adds nothing if the source has been forgotten since the reply was made.
_ADD_QUOTES = insert(injected_quotes).from_select(
    list(injected_quotes.c),
    select(
        bindparam("injection", type_=Integer),
        bindparam("place", type_=Integer),
        sessions.c.id,
        _MESSAGE,
        bindparam("words", type_=Text),
    ).where(
        sessions.c.id == func.coalesce(_SESSION_OF_MESSAGE.scalar_subquery(), bindparam("source"))
    ),
)
# An item counts as used if its file is read or edited before that agent's next prompt.
_LATEST = (
    select(injections.c.id)
    .where(injections.c.session_id == bindparam("session"))
    .where(injections.c.subagent == bindparam("agent"), injections.c.kind == bindparam("asked"))
    .order_by(injections.c.id.desc())
    .limit(1)
    .scalar_subquery()
)
_SET_USED = (
    update(injected_items)
    .where(injected_items.c.injection_id == _LATEST, injected_items.c.path == bindparam("file"))
    .values(used=True)
)


class Cost(NamedTuple):
    bytes: int
    milliseconds: float
    missed: bool  # the deadline, so that the agent got nothing


def record(
    database: Database, request: Request, event: Event, items: Sequence[Item], cost: Cost
) -> None:
    if (session := recorded_id(database, request, event)) is None:
        return
    kind = event.kind
    if kind in (Kind.PROMPT, Kind.PLAN):
        kind = Kind.SUBAGENT if event.subagent else Kind.PROMPT
    # A block that is shown only for the rest of a turn comes again with the next prompt.
    lasts = event.context_lasts or kind is Kind.PROMPT
    row = cost._asdict() | {
        "session_id": session,
        "event_id": event.id,
        "kind": kind.value,
        "time": event.time,
        "subagent": event.subagent,
        "requests": sum(map(restore.requests_in, items)) if lasts else 0,
    }
    quotes = [
        {
            "place": place,
            "message": quote.message_id,
            "source": None if quote.message_id else quote.session_id or session,
            "words": request.redact(quote.text),
        }
        for place, item in enumerate(items)
        if (quote := item.quote)
    ]
    with database.write() as connection:
        added = connection.execute(_ADD, row)
        if added.rowcount and items:
            rows = [_item_row(added.lastrowid, place, item) for place, item in enumerate(items)]
            connection.execute(_ADD_ITEMS, rows)
            if quotes:
                connection.execute(
                    _ADD_QUOTES, [q | {"injection": added.lastrowid} for q in quotes]
                )


def note_use(database: Database, request: Request, event: Event) -> None:
    """A subagent works on its own task, and on the prompt that led to it."""
    if (
        event.tool
        and event.tool.files
        and (session := recorded_id(database, request, event)) is not None
    ):
        askers = {event.subagent: Kind.SUBAGENT.value, "": Kind.PROMPT.value}
        rows = [
            {"session": session, "agent": agent, "asked": kind, "file": path}
            for path in {os.path.realpath(use.path) for use in event.tool.files}
            for agent, kind in askers.items()
        ]
        with database.write() as connection:
            connection.execute(_SET_USED, rows)


def _item_row(injection: int, position: int, item: Item) -> dict[str, object]:
    return {
        "injection_id": injection,
        "position": position,
        "tier": item.tier,
        "label": item.label,
        "path": item.path,
        "score": item.score,
        "bytes": byte_size(item.text),
        "why": item.why,
        "used": False if item.path else None,
        "revision": item.revision,
        "chars": item.chars,
    }
