"""Putting right what is stored as someone's words, when it turns out not to be, or was undone.

Indexes follow rows by their ids, so a row that changes is deleted and stored again.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, tuple_, update

from foreword.core.events import Event, Kind, Rewind
from foreword.history.entries import Entry, Role, digest_of
from foreword.history.recording.clock import HOST_TIME
from foreword.history.sessions import conversation
from foreword.search import deletions
from foreword.storage.lists import among
from foreword.storage.tables.context import injections
from foreword.storage.tables.history import messages, sessions, touches

# Two readings of a message agree on this much, even if one was trimmed.
OPENING_CHARS = 200
# In the data folder. It lists the ids that were given up, where forgetting must look for copies.
FORMER_IDS_FOLDER = "corrections"

Condition = ColumnElement[bool]
Moment = tuple[float, int]  # the host's time, and the position in its transcript

_BY_PEOPLE = ("user", "guest")
_ROLES: dict[Kind, Role] = {Kind.PROMPT: "user", Kind.PLAN: "plan"}
_POSITION = func.coalesce(messages.c.position, 0)
_MOMENT = tuple_(HOST_TIME, _POSITION)
_IS_ANSWER = func.json_extract(messages.c.detail, "$.question").is_not(None)


class Corrections:
    def __init__(self, connection: Connection, before_deleting: Callable[[Condition], object]):
        """`before_deleting` is given a condition on `messages`, to delete what came of them."""
        self._connection = connection
        self._before_deleting = before_deleting

    def drop_misread(self, session: int, entries: list[Entry]) -> None:
        """Delete what a hook or an earlier release took for a person's words, where the
        transcript now shows another speaker or a wrapper. Its entry is then stored as new."""
        read = {e.key[2:]: e for e in entries if e.role in (*_BY_PEOPLE, "notice", "plan")}
        keys = [f"{role[0]}:{event_id}" for role in _BY_PEOPLE for event_id in read]
        is_unpaired = messages.c.from_hook & messages.c.twin_key.is_(None)
        query = select(messages).where(
            messages.c.session_id == session,
            messages.c.role.in_(_BY_PEOPLE),
            _has_key(keys) | is_unpaired,
        )
        rows = self._connection.execute(query).all() if read else []
        misread = [(row, entry) for row in rows if (entry := _correction(row, read))]
        for row, entry in misread:  # what came with the row stays with its successor
            ids = [key[2:] for key in (row.key, row.twin_key) if key]
            given = update(injections).prefix_with("OR IGNORE").filter_by(session_id=session)
            given = given.where(injections.c.event_id.in_(ids))
            self._connection.execute(given.values(event_id=entry.key[2:]))
        self._delete([row.id for row, _ in misread])

    def reclassify(self, host: str, classify: Callable[[str], tuple[Kind, str]]) -> None:
        """By their text alone, for the messages whose transcript is gone."""
        query = select(messages).join(sessions)
        query = query.where(sessions.c.host == host, messages.c.role == "user", ~_IS_ANSWER)
        for row in self._connection.execute(query).all():
            kind, text = classify(row.text)
            role = _ROLES.get(kind, "notice")
            if role != "user" or text.strip() != row.text.strip():
                text = text or row.text
                key, twin_key = (key and role[0] + key[1:] for key in (row.key, row.twin_key))
                changes = {"role": role, "text": text, "key": key, "twin_key": twin_key}
                self._store_again(row, changes | {"digest": digest_of(role, "", text)})

    def rewind(self, session: Row[Any], position: int, event: Event, rewind: Rewind) -> None:
        own = messages.c.session_id == session.id
        whole = conversation(self._connection, session)
        if rewind.kept is None:
            spans = [(self._start(whole, rewind), (event.time, position))]
        else:
            spans = self._missing_turns(own, set(rewind.kept), event.time)
        for start, end in spans:
            query = select(messages).where(
                whole if rewind.reaches_parent else own,
                messages.c.role.not_in(("event", "rewound")),
                (tuple_(*start) <= _MOMENT) & (tuple_(*end) > _MOMENT),
            )
            for row in self._connection.execute(query.order_by(messages.c.id)).all():
                self._store_again(row, {"role": "rewound"})
            if not rewind.reaches_parent and start[0] <= (session.forked_at or 0) < end[0]:
                # The parent keeps those turns, but this fork no longer shares them.
                earlier = math.nextafter(start[0], 0)
                fork = update(sessions).filter_by(id=session.id)
                self._connection.execute(fork.values(forked_at=earlier))

    def drop_copies(self, session: int, copies: list[Event]) -> None:
        """A fork's rows that belong to its parent, from when that was not known."""
        keys = [f"{role[0]}{copy.subagent}:{copy.id}" for copy in copies for role in get_args(Role)]
        query = select(messages.c.id).where(messages.c.session_id == session, _has_key(keys))
        self._delete(list(self._connection.scalars(query)))

    def _delete(self, ids: list[int]) -> None:
        if ids:
            self._before_deleting(among(messages.c.id, ids))
            self._remove(ids)

    def _remove(self, ids: list[int]) -> None:
        home = Path(str(self._connection.engine.url.database)).parent
        deletions.note(home / FORMER_IDS_FOLDER, ids)
        self._connection.execute(delete(messages).where(among(messages.c.id, ids)))

    def _start(self, belongs: Condition, rewind: Rewind) -> Moment:
        keys = [f"{role[0]}:{rewind.first_id}" for role in (*_BY_PEOPLE, "notice", "plan")]
        query = select(HOST_TIME, _POSITION).where(belongs, _has_key(keys))
        first = self._connection.execute(query).first()
        return (first[0], first[1]) if first else (rewind.since, 0)

    def _missing_turns(
        self, belongs: Condition, kept: set[str], until: float
    ) -> list[tuple[Moment, Moment]]:
        """A prompt after `until` may be missing only because this copy of the session is old."""
        query = select(messages.c.key, messages.c.twin_key, HOST_TIME, _POSITION).where(
            belongs, messages.c.role == "user", messages.c.position.is_not(None), ~_IS_ANSWER
        )
        prompts = self._connection.execute(query.order_by(HOST_TIME, _POSITION)).all()
        spans = []
        end: Moment = (math.inf, 0)
        for key, twin_key, moment, position in reversed(prompts):
            if (twin_key or key)[2:] not in kept and moment <= until:
                spans.append(((moment, position), end))
            end = moment, position
        return spans

    def _store_again(self, row: Row[Any], changes: dict[str, Any]) -> None:
        connection = self._connection
        files = connection.execute(select(touches).filter_by(message_id=row.id)).all()
        if row.role in _BY_PEOPLE:
            self._before_deleting(messages.c.id == row.id)
        self._remove([row.id])
        values = row._asdict() | changes | {"id": None}
        stored = connection.execute(insert(messages).prefix_with("OR IGNORE"), values)
        for file in files if stored.rowcount else ():
            connection.execute(insert(touches), file._asdict() | {"message_id": stored.lastrowid})


def _has_key(keys: list[str]) -> Condition:
    return among(messages.c.key, keys) | among(messages.c.twin_key, keys)


def _correction(row: Row[Any], read: dict[str, Entry]) -> Entry | None:
    """The entry that shows the row to be misread."""
    entry = read.get((row.twin_key or row.key)[2:]) or read.get(row.key[2:])
    if entry is None:  # a hook's row, whose record has another id
        others = (e for e in read.values() if e.role != row.role and _is_within(e, row))
        return next((e for e in others if len(e.text) > len(row.text) / 2), None)
    if entry.role != row.role:
        return entry if _is_within(entry, row) else None
    if row.text.startswith("/"):  # a command, of which the transcript may keep only the arguments
        return None
    if entry.text.startswith("/"):  # a command, where the row holds what it expanded to
        return entry
    return entry if entry.text.strip() != row.text.strip() and entry.text in row.text else None


def _is_within(entry: Entry, row: Row[Any]) -> bool:
    return entry.text[:OPENING_CHARS] in row.text
