"""Where the work of a session stands, as far as its record tells."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from foreword.history.entries import CLEAR
from foreword.history.sessions import NEWEST_FIRST, conversation
from foreword.storage.tables.history import messages, sessions, touches

MAX_REQUESTS = 2000
MAX_REQUEST_CHARS = 6000
MAX_PLAN_ROWS = 300
RECENT_CALLS = 60


class Said(NamedTuple):
    time: float
    text: str


class Call(NamedTuple):
    name: str
    input: str
    output: str
    failed: bool

    @property
    def is_command(self) -> bool:
        return bool(self.input) and not self.input.startswith(("{", "***"))


class Recap:
    def __init__(self, connection: Connection, session: Row[Any]) -> None:
        self._connection = connection
        self._belongs = conversation(connection, session)
        # Some hosts go on under the same id after their context is cleared.
        clears = select(func.max(messages.c.time)).where(self._role("event"))
        if cleared_at := connection.scalar(clears.where(messages.c.text == CLEAR)):
            self._belongs &= messages.c.time >= cleared_at

    def requests(self) -> list[Said]:
        text = func.substr(messages.c.text, 1, MAX_REQUEST_CHARS)
        query = select(messages.c.time, text).where(self._role("user"))
        rows = self._connection.execute(query.order_by(*NEWEST_FIRST).limit(MAX_REQUESTS))
        return [Said(*row) for row in rows][::-1]

    def latest(self, role: str) -> Said | None:
        """Of the main agent."""
        query = select(messages.c.time, messages.c.text).where(self._role(role), _of_main_agent())
        row = self._connection.execute(query.order_by(*NEWEST_FIRST).limit(1)).first()
        return Said(*row) if row else None

    def current_summary(self) -> str:
        """The host's summary, if it has arrived. One that work has followed is out of date."""
        summary = self.latest("summary")
        if summary is None:
            return ""
        later = exists().where(
            self._belongs,
            messages.c.role.in_(("assistant", "tool")),
            messages.c.time > summary.time,
        )
        return "" if self._connection.scalar(select(later)) else summary.text

    def plans(self) -> tuple[str, list[dict[str, str]]]:
        """The latest plan, and the to-do items that are open. A finished list ends the plan."""
        query = select(messages.c.text, messages.c.detail).where(
            self._role("plan"), _of_main_agent()
        )
        rows = self._connection.execute(query.order_by(*NEWEST_FIRST).limit(MAX_PLAN_ROWS)).all()
        plan = ""
        todos: dict[object, dict[str, str]] = {}
        for text, detail in reversed(rows):
            if detail and "todos" in detail:
                todos = _updated(todos, detail["todos"])
                plan = plan if _open(todos.values()) else ""
            else:
                plan = text
        return plan, _open(todos.values())

    def calls(self) -> list[Call]:
        """The latest first."""
        query = select(messages.c.text, messages.c.detail).where(self._role("tool"))
        rows = self._connection.execute(query.order_by(*NEWEST_FIRST).limit(RECENT_CALLS))
        return [_call(text, detail or {}) for text, detail in rows]

    def files(self, limit: int) -> list[tuple[str, bool]]:
        """Paths, and whether each was edited: those first, and of each sort the latest first."""
        edited = func.max(touches.c.edited)
        query = (
            select(touches.c.path, edited)
            .join_from(messages, touches)
            .where(self._role("tool"))
            .group_by(touches.c.path)
            .order_by(edited.desc(), func.max(messages.c.time).desc())
        )
        return [(path, bool(was)) for path, was in self._connection.execute(query.limit(limit))]

    def _role(self, role: str) -> ColumnElement[bool]:
        return self._belongs & (messages.c.role == role)


def previous_session(
    connection: Connection, scope: tuple[int, ...], host: str, name: str
) -> Row[Any] | None:
    """The project's latest session in which the user spoke, other than the one named."""
    spoke = exists().where(messages.c.session_id == sessions.c.id, messages.c.role == "user")
    is_other = (sessions.c.name != name) | (sessions.c.host != host)
    query = select(sessions).where(sessions.c.project_id.in_(scope), is_other, spoke)
    return connection.execute(query.order_by(sessions.c.last_at.desc()).limit(1)).first()


def _of_main_agent() -> ColumnElement[bool]:
    return func.json_extract(messages.c.detail, "$.subagent").is_(None)


def _call(text: str, detail: dict[str, Any]) -> Call:
    output_at = detail.get("output_at", len(text))
    name, _, given = text[:output_at].partition(": ")
    return Call(name, given.strip(), text[output_at:], bool(detail.get("failed")))


def _updated(
    todos: dict[object, dict[str, str]], items: list[dict[str, str]]
) -> dict[object, dict[str, str]]:
    if not any(item.get("id") for item in items):
        return dict(enumerate(items))
    for item in items:
        todos[item.get("id")] = {"text": todos.get(item.get("id"), {}).get("text", "")} | item
    return todos


def _open(todos: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    return [t for t in todos if t.get("text") and t.get("status") not in ("completed", "deleted")]
