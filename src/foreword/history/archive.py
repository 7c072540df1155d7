"""The export format: JSON Lines, a typed record on each, that merge into any other history."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects, sessions, store
from foreword.history.entries import Entry, Place, Role
from foreword.storage.database import Database
from foreword.storage.tables import history as tables

VERSION = 1
MAX_LINE_BYTES = 16_000_000
MAX_WAITING_CHARS = 2_000_000

Moment = Annotated[float, Meta(ge=0, le=2**35)]
Name = Annotated[str, Meta(min_length=1, max_length=4096)]


class Line(Struct, tag_field="type", omit_defaults=True):
    pass


class Header(Line, tag="foreword-export"):
    version: int


class Project(Line, tag="project"):
    key: Name
    name: str


class Session(Line, tag="session"):
    host: Name
    session: Name
    project: Name
    folder: str
    parent: str | None = None
    forked_at: Moment | None = None


class Message(Line, tag="message"):
    host: Name
    session: Name
    key: Name
    time: Moment
    role: Role
    text: str
    detail: dict[str, Any] | None = None
    files: dict[str, bool] = {}
    digest: str = ""
    from_hook: bool = False
    twin_key: str | None = None
    position: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class Forgotten(Line, tag="forgotten-session"):
    host: Name
    session: Name
    until: Moment


class Memory(Line, tag="memory"):
    project: Name | None  # None for a global one
    record: dict[str, Any]


_COLUMNS = ("key", "time", "role", "text", "detail", "from_hook", "twin_key", "position")
_DECODER = msgspec.json.Decoder(Header | Project | Session | Message | Forgotten | Memory)


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"foreword-export"' in file.read(100)


def decode(line: bytes) -> Line:
    record: Line = _DECODER.decode(line.decode("utf-8-sig", "replace"))
    if isinstance(record, Header) and record.version > VERSION:
        raise ForewordError("this export is from a newer Foreword; upgrade, then import it")
    return record


def lines_of(request: Request, connection: Connection, project: projects.Project) -> Iterator[Line]:
    """Text is redacted again, since the user may have added patterns after it was stored."""
    yield Project(project.key, project.name)
    parents = tables.sessions.alias()
    query = (
        select(tables.sessions, parents.c.name.label("parent"))
        .outerjoin(parents, parents.c.id == tables.sessions.c.parent_id)
        .where(tables.sessions.c.project_id.in_(project.scope))
        .order_by(tables.sessions.c.id)
    )
    for row in connection.execute(query).all():
        yield Session(row.host, row.name, project.key, row.folder, row.parent, row.forked_at)
        for message in _messages(connection, row):
            yield _redacted(request, message)


def tombstones(connection: Connection) -> Iterator[Line]:
    for row in connection.execute(select(tables.forgotten_sessions)):
        yield Forgotten(row.host, row.name, row.until)


def _messages(connection: Connection, session: Row[Any]) -> Iterator[Message]:
    touches = tables.touches
    files: ColumnElement[str] = (
        select(func.json_group_object(touches.c.path, touches.c.edited))
        .where(touches.c.message_id == tables.messages.c.id)
        .scalar_subquery()
    )
    query = select(tables.messages, files.label("files")).filter_by(session_id=session.id)
    for row in connection.execute(query.order_by(*sessions.IN_ORDER)):
        yield Message(
            session.host,
            session.name,
            **{name: getattr(row, name) for name in _COLUMNS},
            files={path: bool(edited) for path, edited in msgspec.json.decode(row.files).items()},
            digest=row.digest or "",
        )


def _redacted(request: Request, message: Message) -> Message:
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(clean, value))
        return request.redact(value) if isinstance(value, str) else value

    message.text, message.detail = clean(message.text), clean(message.detail)
    message.files = {clean(path): edited for path, edited in message.files.items()}
    return message


class Merge:
    """Takes an export's history, line by line. It only ever adds."""

    def __init__(self, request: Request) -> None:
        self.added = 0
        self.sessions: set[tuple[str, str]] = set()
        self.orphans = 0  # messages whose session's line was lost
        self._request = request
        self._database = request.runtime.get(Database)
        self._known: dict[tuple[str, str], Session] = {}
        self._waiting: list[Message] = []
        self._waiting_chars = 0

    def take(self, line: Line) -> None:
        if isinstance(line, Message):
            self._waiting.append(_redacted(self._request, line))
            self._waiting_chars += len(line.text)
            if len(self._waiting) == store.MAX_ENTRIES or self._waiting_chars > MAX_WAITING_CHARS:
                self._flush()
        elif isinstance(line, Session):
            self._known[line.host, line.session] = line
        elif isinstance(line, Project):
            with self._database.write() as connection:
                projects.by_key(connection, line.key, line.name)
        elif isinstance(line, Forgotten):
            self._keep_out(line)

    def finish(self) -> None:
        self._flush()
        with self._database.write() as connection:
            for line in self._known.values():
                if parent := line.parent and sessions.named(connection, line.host, line.parent):
                    unlinked = {"host": line.host, "name": line.session, "parent_id": None}
                    link = {"parent_id": parent.id, "forked_at": line.forked_at or 0}
                    connection.execute(update(tables.sessions).filter_by(**unlinked).values(link))

    def _keep_out(self, line: Forgotten) -> None:
        with self._database.write() as connection:
            if not sessions.named(connection, line.host, line.session):
                row = {"host": line.host, "name": line.session, "until": line.until}
                connection.execute(insert(tables.forgotten_sessions).prefix_with("OR IGNORE"), row)

    def _flush(self) -> None:
        waiting, self._waiting, self._waiting_chars = self._waiting, [], 0
        with self._database.write() as connection:
            for name, group in itertools.groupby(waiting, lambda line: (line.host, line.session)):
                self._add(connection, name, group)

    def _add(self, connection: Connection, name: tuple[str, str], lines: Iterable[Message]) -> None:
        entries = [msgspec.convert(line, Entry, from_attributes=True) for line in lines]
        if not (session := self._known.get(name)):
            self.orphans += len(entries)
            return
        project = projects.by_key(connection, session.project)
        place = Place(*name, session.folder)
        if added := store.add(connection, project, place, entries):
            self.added += added
            self.sessions.add(name)
