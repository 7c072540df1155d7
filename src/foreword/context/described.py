"""An item as a person sees it: its words, and where they came from."""

from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

from sqlalchemy import Connection, Row, select

from foreword.context.turn import Item
from foreword.history import times
from foreword.storage.database import Database
from foreword.storage.lists import among
from foreword.storage.tables.context import injected_items, injected_quotes, injections
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.memory import memories, memory_events
from foreword.text.cutting import ELLIPSIS
from foreword.text.frames import one_line


class Source(TypedDict):
    session: str
    host: str
    message: NotRequired[int]
    role: NotRequired[str]
    time: NotRequired[str]


class Quoted(TypedDict):
    text: str
    source: Source | None


class Described(TypedDict):
    tier: str
    label: str
    score: float
    why: dict[str, float]
    text: str  # empty where it is not kept, or is all in `quote`
    memory: str | None  # its label, if it is one of this machine's memories
    quote: Quoted | None
    used: NotRequired[bool | None]  # None where use cannot be observed
    first_said: NotRequired[str | None]  # of a memory
    reason: NotRequired[str]  # why it was passed over


def offered(database: Database, item: Item) -> Described:
    quote: Quoted | None = None
    if item.quote:
        with database.read() as connection:
            source = _sources(connection, [item.quote.message_id]).get(item.quote.message_id)
        quote = {"text": item.quote.text, "source": source}
    return {
        "tier": item.tier,
        "label": item.label,
        "score": float(item.score),
        "why": {signal: float(weight) for signal, weight in item.why.items()},
        "text": item.summary or ("" if quote else item.text),
        "memory": item.label if item.revision else None,
        "quote": quote,
    }


def recorded(connection: Connection, ids: list[int]) -> dict[int, list[Described]]:
    """The items of each of these injections."""
    item, quote = injected_items.c, injected_quotes.c
    is_its_quote = (quote.injection_id == item.injection_id) & (quote.position == item.position)
    query = (
        select(injected_items, memory_events.c.new_text, memories.c.created_at)
        .add_columns(sessions.c.name, sessions.c.host)
        .add_columns(
            quote.text,
            quote.message_id,
            (quote.session_id == injections.c.session_id).label("is_own"),
        )
        .join_from(injected_items, injections)
        .outerjoin(memory_events, memory_events.c.id == item.revision)
        .outerjoin(memories, memories.c.uuid == memory_events.c.memory)
        .outerjoin(injected_quotes, is_its_quote)
        .outerjoin(sessions, sessions.c.id == quote.session_id)
        .where(among(item.injection_id, ids))
    )
    rows = connection.execute(query.order_by(item.position)).all()
    sources = _sources(connection, {row.message_id for row in rows})
    found: dict[int, list[Described]] = {id: [] for id in ids}
    for row in rows:
        whole: Source | None = None if row.is_own else {"session": row.name, "host": row.host}
        quoted: Quoted = {"text": row.text, "source": sources.get(row.message_id, whole)}
        found[row.injection_id].append(
            {
                "tier": row.tier,
                "label": row.label,
                "score": row.score,
                "why": row.why,
                "text": _wording(row),
                "memory": row.label if row.new_text else None,
                "quote": quoted if row.text else None,
                "used": row.used,
                "first_said": row.created_at and times.iso(row.created_at),
            }
        )
    return found


def _wording(row: Row[Any]) -> str:
    if row.new_text and row.chars:
        return one_line(f"{ELLIPSIS}{row.new_text[slice(*row.chars)]}{ELLIPSIS}")
    return one_line(row.new_text or "")


def _sources(connection: Connection, ids: Iterable[int | None]) -> dict[int | None, Source]:
    query = select(*messages.c["id", "role", "time"], *sessions.c["name", "host"]).join(sessions)
    return {
        id: {"session": name, "host": host, "message": id, "role": role, "time": times.iso(time)}
        for id, role, time, name, host in connection.execute(query.where(among(messages.c.id, ids)))
    }
