"""Searching, listing, showing and forgetting sessions. Times are given as `history.times` reads
them, and returned in ISO 8601."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict, cast

import msgspec
from msgspec import Meta
from sqlalchemy import ColumnElement, Connection, Row, and_, exists, func, select, true

from foreword import hosts
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.history import deletion, projects, times
from foreword.history import search as searching
from foreword.history.index import HistoryIndex
from foreword.history.projects import Projects
from foreword.history.recording import queue
from foreword.history.recording.bulk import BeforeDeleting
from foreword.history.recording.recorder import Recorder
from foreword.history.sessions import IN_ORDER, conversation, resolve
from foreword.history.tool_lines import tool_line
from foreword.storage.lists import among
from foreword.storage.tables import history as tables
from foreword.storage.tables.history import messages, touches
from foreword.text.cutting import cut

MAX_PAGE = 1000
TITLE_BYTES = 200

Limit = Annotated[int, Meta(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Meta(ge=0, le=2**53)]
_SESSIONS = tables.sessions.c
_OWN_MESSAGES = messages.c.session_id == _SESSIONS.id
_OWN_PROMPTS = _OWN_MESSAGES & (messages.c.role == "user")
_PARENT = tables.sessions.alias()
_LATEST_FIRST = (_SESSIONS.last_at.desc(), _SESSIONS.id)
_OPENING = select(func.substr(messages.c.text, 1, 2 * TITLE_BYTES))
_SUMMARIES = select(
    tables.sessions,
    projects.name_of(_SESSIONS.project_id).label("project"),
    _OPENING.where(_OWN_PROMPTS).order_by(*IN_ORDER).limit(1).label("title"),
    select(func.count()).where(_OWN_PROMPTS).label("prompts"),
    select(func.count()).where(_OWN_MESSAGES).label("messages"),
    select(_PARENT.c.name).where(_PARENT.c.id == _SESSIONS.parent_id).label("forked_from"),
)


class Found(TypedDict):
    session: str
    time: str
    role: str
    text: str
    score: float
    host: str
    project: str
    message: int
    excerpt: str
    matches: list[tuple[int, int]]
    words: list[str]
    offset: int
    line: NotRequired[str]  # a tool call, in words


class Summary(TypedDict):
    session: str
    host: str
    project: str
    folder: str
    started: str
    last: str
    title: str
    prompts: int
    messages: int
    forked_from: str | None


class Shown(TypedDict):
    id: int
    role: str
    text: str
    time: str
    tool: NotRequired[str]
    line: NotRequired[str]  # a tool call, in words
    output_at: NotRequired[int]  # where its output starts in `text`
    failed: NotRequired[bool]
    subagent: NotRequired[str]
    todos: NotRequired[list[dict[str, str]]]
    question: NotRequired[str]
    files: NotRequired[list[str]]
    inherited: NotRequired[bool]  # by a fork, from the session that it left


class SessionPage(TypedDict):
    sessions: list[Summary]
    total: int


class MessagePage(TypedDict):
    session: Summary
    messages: list[Shown]
    offset: int
    total: int


class Forgotten(TypedDict):
    sessions: list[str]
    messages: int
    summaries: NotRequired[list[Summary]]  # of a dry run


class History:
    def __init__(
        self,
        scheduler: Scheduler,
        projects: Projects,
        index: HistoryIndex,
        recorder: Recorder,
        forget_captured: BeforeDeleting,
        settle_memories: Callable[[], object],
    ) -> None:
        self._scheduler = scheduler
        self._projects = projects
        self._index = index
        self._recorder = recorder
        self._forget_captured = forget_captured
        self._settle_memories = settle_memories
        self._database = projects.database

    def search(
        self,
        request: Request,
        query: str,
        top_k: int = 10,
        all_projects: bool = False,
        since: str | None = None,
        until: str | None = None,
        host: str | None = None,
        file: str | None = None,
        role: str | None = None,
    ) -> dict[str, list[Found]]:
        results = searching.search(
            self._index,
            request,
            query,
            top_k,
            scope=None if all_projects else self._projects.scope(request),
            since=times.parse(since),
            until=times.parse(until, end=True),
            host=hosts.get(host).name if host else None,
            file=file,
            role=role,
        )
        with self._database.read() as connection:
            lines = _tool_lines(connection, [r.message for r in results if r.role == "tool"])
        found = [
            msgspec.structs.asdict(r) | {"time": times.iso(r.time)} | lines.get(r.message, {})
            for r in results
        ]
        return {"results": cast(list[Found], found)}

    def sessions(
        self,
        request: Request,
        limit: Limit = 20,
        offset: Offset = 0,
        all_projects: bool = False,
        since: str | None = None,
        until: str | None = None,
        host: str | None = None,
        file: str | None = None,
    ) -> SessionPage:
        """The latest first. A session in which nothing was said is left out."""
        has_content = exists().where(_OWN_MESSAGES, messages.c.role != "event")
        wanted = self._matching(request, all_projects, since, until, host, file) & has_content
        matching = select(_SESSIONS.id).where(wanted).order_by(*_LATEST_FIRST)
        with self._database.read() as connection:
            ids = connection.scalars(matching).all()
            return {
                "sessions": _described(connection, ids[offset : offset + limit]),
                "total": len(ids),
            }

    def show(
        self,
        request: Request,
        session: str,
        offset: Offset = 0,
        limit: Limit = 200,
        all_projects: bool = False,
        holding: int | None = None,
    ) -> MessagePage:
        """`session` may be "last". `holding` chooses the page that has the message with that id."""
        if session == "last":
            latest = self.sessions(request, 1, all_projects=all_projects)["sessions"]
            if not latest:
                raise ForewordError(
                    "no session is recorded here; `foreword import` reads past ones"
                )
            session = f"{latest[0]['host']}:{latest[0]['session']}"
        scope = self._projects.scope(request)
        with self._database.read() as connection:
            row = _named(connection, session, scope, all_projects)
            belongs = conversation(connection, row)
            # Sorting ids alone keeps the text of the other pages out of the sorter.
            ids = connection.scalars(select(messages.c.id).where(belongs).order_by(*IN_ORDER)).all()
            if holding in ids:
                offset = ids.index(holding) // limit * limit
            files: dict[int, list[str]] = {id: [] for id in ids[offset : offset + limit]}
            touched = select(touches).where(among(touches.c.message_id, files))
            for touch in connection.execute(touched):
                files[touch.message_id].append(touch.path)
            page = select(messages).where(among(messages.c.id, files)).order_by(*IN_ORDER)
            return {
                "session": _described(connection, [row.id])[0],
                "messages": [_shown(m, files[m.id], row) for m in connection.execute(page)],
                "offset": offset,
                "total": len(ids),
            }

    def forget(
        self,
        request: Request,
        sessions: tuple[str, ...] = (),
        everything: bool = False,
        all_projects: bool = False,
        since: str | None = None,
        until: str | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """The sessions that are named; or else those active between two times, or all of them."""
        if bool(sessions) == bool(everything or since or until):
            raise ForewordError(
                "either name the sessions to forget, or choose them with --since, --until or --all"
            )
        self._recorder.drain(request)
        scope = self._projects.scope(request)
        matching = self._matching(request, all_projects, since, until)
        with self._database.read() as connection:
            rows = [_named(connection, name, scope, all_projects) for name in sessions]
            rows = rows or list(connection.execute(select(tables.sessions).where(matching)))
            names = {row.id: row.name for row in rows}
            count = connection.scalar(
                select(func.count()).where(among(messages.c.session_id, names))
            )
            forgotten: Forgotten = {"sessions": list(names.values()), "messages": count or 0}
            if dry_run:
                return {**forgotten, "summaries": _described(connection, names)}
        queue.discard_set_aside(request.home, set(names.values()))
        before_deleting = partial(self._forget_captured, request)
        deletion.forget(self._index, self._scheduler.checkpoint, names, before_deleting)
        self._settle_memories()  # the captured ones leave their own index
        return forgotten

    def expire(self, request: Request, here_only: bool = False) -> None:
        scope = self._projects.scope(request) if here_only else None
        deletion.expire(self._index, self._scheduler.checkpoint, request, scope)

    def _matching(
        self,
        request: Request,
        all_projects: bool,
        since: str | None,
        until: str | None,
        host: str | None = None,
        file: str | None = None,
    ) -> ColumnElement[bool]:
        conditions: list[ColumnElement[bool]] = []
        if not all_projects:
            conditions.append(_SESSIONS.project_id.in_(self._projects.scope(request)))
        first, last = times.parse(since), times.parse(until, end=True)
        if first is not None:
            conditions.append(_SESSIONS.last_at >= first)
        if last is not None:
            conditions.append(_SESSIONS.started_at <= last)
        if host:
            conditions.append(_SESSIONS.host == hosts.get(host).name)
        if file:
            touching = select(messages.c.session_id).join(touches)
            conditions.append(_SESSIONS.id.in_(touching.where(searching.is_path(request, file))))
        return and_(true(), *conditions)


def _named(connection: Connection, name: str, scope: tuple[int, ...], anywhere: bool) -> Row[Any]:
    row = resolve(connection, name, _SESSIONS.project_id.in_(scope))
    if row is None and anywhere:
        row = resolve(connection, name, true())
    if row is None:
        place = "" if anywhere else " in this project"
        cure = "see `foreword history list --all-projects`"
        raise ForewordError(f"there is no session {name}{place}; {cure}")
    return row


def _tool_lines(connection: Connection, ids: list[int]) -> dict[int, dict[str, str]]:
    query = select(messages, _SESSIONS.folder).join(tables.sessions)
    return {
        row.id: {"line": tool_line(row.text, row.detail or {}, [], row.folder)}
        for row in connection.execute(query.where(among(messages.c.id, ids)))
    }


def _described(connection: Connection, ids: Iterable[int]) -> list[Summary]:
    query = _SUMMARIES.where(among(_SESSIONS.id, ids)).order_by(*_LATEST_FIRST)
    return [
        {
            "session": row.name,
            "host": row.host,
            "project": row.project,
            "folder": row.folder,
            "started": times.iso(row.started_at),
            "last": times.iso(row.last_at),
            "title": cut(" ".join((row.title or "").split()), TITLE_BYTES),
            "prompts": row.prompts,
            "messages": row.messages,
            "forked_from": row.forked_from,
        }
        for row in connection.execute(query)
    ]


def _shown(message: Row[Any], files: list[str], session: Row[Any]) -> Shown:
    detail = message.detail or {}
    shown = {"role": message.role, "text": message.text, "time": times.iso(message.time)}
    keys = ("tool", "output_at", "failed", "subagent", "todos", "question")
    shown |= {key: detail[key] for key in keys if key in detail}
    if message.role == "tool":
        shown["line"] = tool_line(message.text, detail, files, session.folder)
    if message.session_id != session.id:
        shown["inherited"] = True
    return cast(Shown, shown | {"id": message.id} | ({"files": files} if files else {}))
