"""The record of what was injected, and of whether the agent went on to use it."""

import os
from collections.abc import Sequence

from sqlalchemy import bindparam, insert, select, update

from foreword.context.turn import Item
from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.history.sessions import recorded_id
from foreword.storage.database import Database
from foreword.storage.tables.context import injected_items, injections
from foreword.text.cutting import byte_size

_ADD = insert(injections).prefix_with("OR IGNORE")
_ADD_ITEMS = insert(injected_items)
# An item counts as used if the agent reads or edits its file before the session's next prompt.
_LATEST = (
    select(injections.c.id)
    .where(injections.c.session_id == bindparam("session"), injections.c.kind == "prompt")
    .order_by(injections.c.id.desc())
    .limit(1)
    .scalar_subquery()
)
_SET_USED = (
    update(injected_items)
    .where(injected_items.c.injection_id == _LATEST, injected_items.c.path == bindparam("file"))
    .values(used=True)
)


def record(
    database: Database,
    request: Request,
    event: Event,
    text: str,
    items: Sequence[Item],
    milliseconds: float,
) -> None:
    if (session := recorded_id(database, request, event)) is None:
        return
    row = {
        "session_id": session,
        "event_id": event.id,
        "kind": (Kind.PROMPT if event.kind is Kind.PLAN else event.kind).value,
        "time": event.time,
        "bytes": byte_size(text),
        "milliseconds": milliseconds,
    }
    with database.write() as connection:
        added = connection.execute(_ADD, row)
        if added.rowcount and items:
            rows = [_item_row(added.lastrowid, place, item) for place, item in enumerate(items)]
            connection.execute(_ADD_ITEMS, rows)


def note_use(database: Database, request: Request, event: Event) -> None:
    if (
        event.tool
        and event.tool.files
        and (session := recorded_id(database, request, event)) is not None
    ):
        rows = [
            {"session": session, "file": os.path.realpath(use.path)} for use in event.tool.files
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
    }
