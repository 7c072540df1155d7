"""A memory as the CLI, the web page and MCP show it."""

from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Any, NotRequired, TypedDict, cast

from sqlalchemy import ColumnElement, Connection, select

from foreword.history.projects import name_of
from foreword.memory import changes, store
from foreword.memory.memserv import Item, columns_of, redacted
from foreword.memory.recall import prose
from foreword.memory.recall.signals import terms_of
from foreword.memory.records import Memory
from foreword.storage.lists import among
from foreword.storage.tables.history import messages, projects, sessions
from foreword.storage.tables.memory import memories

MAX_SOURCE_CHARS = 4000

_PROJECT_ID = projects.alias().c.id
_AS_STORED = (
    *("uuid", "text", "standing", "state", "pinned", "strength", "origin", "review_status"),
    *("expires_at", "created_at", "said_at", "updated_at", "agent_id", "run_id", "metadata"),
)


class View(TypedDict):
    id: str
    uuid: str
    text: str
    standing: str
    state: str
    scope: str
    pinned: bool
    strength: int
    origin: str
    review_status: str | None
    expires_at: float | None
    created_at: float
    said_at: float
    updated_at: float
    agent_id: str | None
    run_id: str | None
    metadata: dict[str, Any]
    project: str | None
    session: str | None
    superseded_by: str | None
    # Each of these is in the answers of the operations named:
    author: NotRequired[str | None]  # shared
    score: NotRequired[float]  # search
    outcome: NotRequired[str]  # add
    superseded: NotRequired[list["View"]]  # add, review
    beside: NotRequired[str | None]  # edit
    restored: NotRequired[list["View"]]  # review
    conflict: NotRequired["View | None"]  # pairs
    remark: NotRequired[dict[str, Any] | None]  # pairs
    source: NotRequired[dict[str, Any] | None]  # get
    history: NotRequired[list[dict[str, Any]]]  # get
    successor: NotRequired["View | None"]  # get: what holds in its place


def described(connection: Connection, found: list[Memory]) -> list[View]:
    project = _names(connection, _PROJECT_ID, name_of(_PROJECT_ID), {m.project_id for m in found})
    session = _names(connection, sessions.c.id, sessions.c.name, {m.session_id for m in found})
    label = _names(connection, memories.c.uuid, memories.c.label, {m.superseded_by for m in found})
    stored = attrgetter(*_AS_STORED)
    views = [
        {
            "id": memory.label,
            **dict(zip(_AS_STORED, stored(memory), strict=True)),
            "scope": "global" if memory.project_id is None else "project",
            "project": project.get(memory.project_id),
            "session": session.get(memory.session_id),
            "superseded_by": label.get(memory.superseded_by),
        }
        for memory in found
    ]
    return cast(list[View], views)


def of_server(item: Item, redact: Callable[[str], str]) -> View:
    """A teammate's memory, which is not stored here, with the same fields as one that is."""
    view = {
        **dict.fromkeys((*_AS_STORED, "session", "superseded_by")),
        **columns_of(redacted(item.tags, redact)),
        **dict.fromkeys(("created_at", "said_at", "updated_at"), item.said_at),
        "id": item.label,
        "uuid": item.id,
        "text": redact(item.memory),
        "standing": "note",
        "state": "current",
        "pinned": False,
        "strength": 1,
        "origin": "import",
        "scope": "project",
        "project": item.repository,
        "author": item.user_id,
    }
    return cast(View, view)


def in_full(connection: Connection, memory: Memory) -> View:
    events = store.history(connection, memory.uuid)
    labels = {label for event in events for label in changes.LABEL.findall(event["note"])}
    texts = _names(connection, memories.c.label, memories.c.text, labels)
    successor = store.current_form(connection, memory) if memory.superseded_by else None
    return {
        **described(connection, [memory])[0],
        "source": _source(connection, memory),
        "successor": described(connection, [successor])[0] if successor else None,
        "history": [
            {name: event[name] for name in ("time", "event", "old_text", "new_text", "note")}
            | {"summary": changes.sentence(event, texts)}
            for event in events
        ],
    }


def _source(connection: Connection, memory: Memory) -> dict[str, Any] | None:
    """`quote` is the sentence that is most like the memory, which a model may have reworded."""
    said = select(sessions.c.name.label("session"), sessions.c.host, messages.c.id)
    said = said.add_columns(*messages.c["time", "role", "text"]).join_from(messages, sessions)
    if not (row := connection.execute(said.where(messages.c.id == memory.message_id)).first()):
        return None
    wanted, quote = terms_of(memory.text), memory.text
    if quote not in row.text:
        quote = max(prose.sentences(row.text), key=lambda s: len(terms_of(s) & wanted), default="")
    return row._asdict() | {"text": row.text[:MAX_SOURCE_CHARS], "quote": quote}


def _names(
    connection: Connection,
    key: ColumnElement[Any],
    name: ColumnElement[Any],
    keys: Collection[object],
) -> dict[object, str]:
    if not (wanted := list(filter(None, keys))):
        return {}
    return dict(connection.execute(select(key, name).where(among(key, wanted))).all())
