"""Reading history and memories out of the database, as the lines of an export."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from foreword.core.request import Request
from foreword.history import projects
from foreword.history.projects import Projects
from foreword.history.sessions import IN_ORDER
from foreword.memory import transfer
from foreword.storage.tables import history as tables
from foreword.storage.tables.history import messages, sessions, touches
from foreword.transfer.export_format import (
    VERSION,
    End,
    Forgotten,
    Header,
    Line,
    Memory,
    Message,
    Project,
    Session,
    redacted,
)

_IN_SESSION = messages.c.session_id == bindparam("session")
_FIELDS = ("key", "time", "role", "text", "detail", "digest", "from_hook", "twin_key", "position")
_MESSAGES = select(*messages.c["id", *_FIELDS]).where(_IN_SESSION).order_by(*IN_ORDER)
_TOUCHES = select(touches).join(messages).where(_IN_SESSION)


def lines(known: Projects, request: Request, here_only: bool, with_history: bool) -> Iterator[Line]:
    """Each query is read to its end at once, since a slow reader would pin the write-ahead log."""
    yield Header(VERSION, has_end=True)
    heads = select(tables.projects.c.id).where(tables.projects.c.joined_to.is_(None))
    if here_only:
        heads = heads.where(tables.projects.c.id.in_(known.scope(request)))
    with known.database.read() as connection:
        if with_history and not here_only:
            for row in connection.execute(select(tables.forgotten_sessions)).all():
                yield Forgotten(row.host, row.name, row.until)
        for id in connection.scalars(heads).all():
            project = projects.get(connection, id)
            yield Project(project.key, project.name)
            if with_history:
                yield from _history(request, connection, project)
            for member in project.scope:
                yield from _memories(request, connection, member, project.key)
        if not here_only:
            yield from _memories(request, connection, None, None)
    yield End()


def _memories(
    request: Request, connection: Connection, project_id: int | None, key: str | None
) -> list[Memory]:
    return [Memory(key, record) for record in transfer.exported(request, connection, project_id)]


def _history(request: Request, connection: Connection, project: projects.Project) -> Iterator[Line]:
    parents = sessions.alias()
    query = (
        select(sessions, parents.c.name.label("parent"))
        .outerjoin(parents, parents.c.id == sessions.c.parent_id)
        .where(sessions.c.project_id.in_(project.scope))
        .order_by(sessions.c.id)
    )
    for row in connection.execute(query).all():
        yield Session(row.host, row.name, project.key, row.folder, row.parent, row.forked_at)
        for message in _messages(connection, row):
            yield redacted(request, message)


def _messages(connection: Connection, session: Row[Any]) -> Iterator[Message]:
    files: dict[int, dict[str, bool]] = defaultdict(dict)
    for id, path, edited in connection.execute(_TOUCHES, {"session": session.id}):
        files[id][path] = edited
    names = session.host, session.name
    rows = connection.execute(_MESSAGES, {"session": session.id}).all()
    for id, key, time, role, text, detail, digest, *pairing in rows:
        yield Message(*names, key, time, role, text, detail, files[id], digest or "", *pairing)
