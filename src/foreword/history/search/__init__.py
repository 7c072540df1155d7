"""Searching the history: passages are found, weighed in their context, and shown one a message."""

import os
from collections.abc import Collection

from msgspec import Struct
from sqlalchemy import ColumnElement, bindparam, or_, select

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.history.index import HistoryIndex
from foreword.history.search import ranking, spelling
from foreword.history.search.excerpts import Excerpts, Span
from foreword.history.search.query import Query
from foreword.search.source import Filter, Passage
from foreword.storage.database import Database
from foreword.storage.tables.history import messages, sessions, touches

ROLES = ("user", "guest", "assistant", "tool", "plan", "summary", "notice", "rewound")
MAX_RESULTS = 1000

_SESSIONS = select(
    sessions.c.id, sessions.c.name, sessions.c.host, projects.name_of(sessions.c.project_id)
).where(sessions.c.id.in_(bindparam("ids", expanding=True)))


class Result(Struct):
    session: str  # the host's own id
    time: float
    role: str
    text: str  # a message, or a passage of a long one
    score: float
    host: str
    project: str
    message: int
    # As `excerpts.Excerpt` describes them.
    excerpt: str
    matches: list[Span]
    words: list[str]
    offset: int


def search(
    index: HistoryIndex,
    request: Request,
    query: str,
    top_k: int = 10,
    *,
    scope: Collection[int] | None,
    since: float | None = None,
    until: float | None = None,
    host: str | None = None,
    file: str | None = None,
    role: str | None = None,
) -> list[Result]:
    """Best first. A `scope` of None is every project. `file` keeps the sessions that touched it."""
    if not 1 <= top_k <= MAX_RESULTS:
        raise ForewordError(f"ask for 1 to {MAX_RESULTS} results, not {top_k}")
    if role is not None and role not in ROLES:
        raise ForewordError(f"there is no role {role!r}; use one of {', '.join(ROLES)}")
    where = Filter(
        scopes=scope,
        groups=_sessions_with(index.store, request, host, file),
        kinds=[role] if role else None,
        since=since,
        until=until,
    )

    def find(text: str) -> list[Result]:
        parsed = Query(text)
        ranked = ranking.rank(index, request, parsed, where, top_k) if parsed.words else []
        return _results(index.store, ranked, Excerpts(set(parsed.terms)))

    def find_corrected() -> list[Result]:
        text = spelling.corrected(query, index.words().frequency)
        results = find(text) if text != query else []
        words = [word for result in results for word in result.words]
        return results if words and spelling.is_meant(query, words) else []

    return index.with_repair(lambda: find(query) or find_corrected())


def _sessions_with(
    database: Database, request: Request, host: str | None, file: str | None
) -> Collection[int] | None:
    if not host and not file:
        return None
    query = select(sessions.c.id)
    if host:
        query = query.where(sessions.c.host == host)
    if file:
        touching = select(messages.c.session_id).join(touches).where(is_path(request, file))
        query = query.where(sessions.c.id.in_(touching))
    with database.read() as connection:
        return set(connection.scalars(query))


def is_path(request: Request, file: str) -> ColumnElement[bool]:
    """`file` may be absolute, or start at the current folder or at the top of the work tree."""
    absolute = os.path.realpath(request.folder / file)
    names = {absolute, os.path.relpath(absolute, request.workspace.root), os.path.normpath(file)}
    # "0" is the character after "/", so the range holds exactly what is inside the folder.
    inside = ((touches.c.path > f"{name}/") & (touches.c.path < f"{name}0") for name in names)
    return or_(touches.c.path.in_(names), *inside)


def _results(
    database: Database, ranked: list[tuple[Passage, float]], excerpts: Excerpts
) -> list[Result]:
    ids = list({passage.row.group for passage, _ in ranked})
    with database.read() as connection:
        known = {row[0]: row[1:] for row in connection.execute(_SESSIONS, {"ids": ids})}
    results = []
    for passage, score in ranked:
        if (row := passage.row).group in known:
            name, host, project = known[row.group]
            text, score = passage.text.strip(), round(score, 4)
            excerpt = excerpts.of(passage)
            results.append(
                Result(name, row.time, str(row.kind), text, score, host, project, row.id, *excerpt)
            )
    return results
