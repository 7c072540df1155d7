"""Where the work of a session stands, as far as its record tells."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, case, exists, func, select

from foreword.history.entries import CLEAR
from foreword.history.restore import questions, quoting
from foreword.history.sessions import IN_ORDER, NEWEST_FIRST, conversation
from foreword.storage.tables.history import messages, sessions, touches

MAX_REQUESTS = 2000
MAX_REQUEST_CHARS = 6000
MAX_PLAN_ROWS = 300
RECENT_CALLS = 60
RECENT_MESSAGES = 40
RECENT_SESSIONS = 30
# A shorter answer, with no work before it, is a courtesy such as "Bye."
MIN_REPORT_CHARS = 60
MAX_FAREWELL_CHARS = 200

# Given a message's text, time and id, what of it may be quoted.
Quotable = Callable[[str, float, int], str]

_answers = messages.alias()
_ANSWER_BEFORE = (
    select(func.substr(_answers.c.text, -MAX_REQUEST_CHARS))
    .where(_answers.c.session_id == messages.c.session_id, _answers.c.role == "assistant")
    .where(_answers.c.time <= messages.c.time)
    .where(func.json_extract(_answers.c.detail, "$.subagent").is_(None))
    .order_by(_answers.c.time.desc())
    .limit(1)
    .scalar_subquery()
)


class Call(NamedTuple):
    name: str
    input: str
    output: str
    failed: bool

    @property
    def is_command(self) -> bool:
        return bool(self.input) and not self.input.startswith(("{", "***"))


class Recap:
    def __init__(self, connection: Connection, session: Row[Any], quotable: Quotable) -> None:
        self._connection = connection
        self._quotable = quotable
        self._belongs = conversation(connection, session)
        # Some hosts go on under the same id after their context is cleared.
        clears = select(func.max(messages.c.time)).where(self._role("event"))
        if cleared_at := connection.scalar(clears.where(messages.c.text == CLEAR)):
            self._belongs &= messages.c.time >= cleared_at

    def requests(self) -> list[str]:
        """The user's messages, oldest first. A short reply comes with its question."""
        is_short = func.length(messages.c.text) <= questions.MAX_REPLY_CHARS
        query = select(
            *messages.c["id", "time", "detail"],
            func.substr(messages.c.text, 1, MAX_REQUEST_CHARS).label("text"),
            case((is_short, _ANSWER_BEFORE)).label("answer"),
        )
        query = query.where(self._role("user")).order_by(*NEWEST_FIRST).limit(MAX_REQUESTS)
        texts, answered = [], ""
        for row in reversed(self._connection.execute(query).all()):
            question = (row.detail or {}).get("question", "")
            if row.answer and row.answer != answered and not quoting.is_courtesy(row.text):
                question = question or questions.asked_in(row.answer, row.text)
            answered = row.answer or answered
            if text := self._quotable(row.text, row.time, row.id):
                question = self._quotable(question, row.time, 0)
                texts.append(questions.with_question(text, question))
        return texts

    def last_report(self) -> str:
        """The agent's last word on the work, rather than its reply to a goodbye."""
        roles = messages.c.role.in_(("user", "assistant", "tool"))
        query = select(*messages.c["id", "time", "role", "text"]).where(self._belongs, roles)
        query = query.where(_of_main_agent()).order_by(*NEWEST_FIRST).limit(RECENT_MESSAGES)
        answer = short_answer = ""
        for row in self._connection.execute(query).all():
            if row.role == "assistant":
                answer = answer or self._quotable(row.text, row.time, row.id)
            elif row.role == "user" and quoting.is_courtesy(row.text):
                answer = ""
            elif row.role == "user" and _is_no_report(answer, row.text):
                answer, short_answer = "", answer
            else:
                break
        return answer or short_answer

    def current_summary(self) -> str:
        """The host's summary, if it has arrived. One that work has followed is out of date."""
        query = select(*messages.c["time", "text"]).where(self._role("summary"), _of_main_agent())
        summary = self._connection.execute(query.order_by(*NEWEST_FIRST).limit(1)).first()
        if summary is None:
            return ""
        later = exists().where(
            self._belongs,
            messages.c.role.in_(("assistant", "tool")),
            messages.c.time > summary.time,
        )
        return "" if self._connection.scalar(select(later)) else str(summary.text)

    def plans(self) -> tuple[str, list[dict[str, str]]]:
        """The latest plan, and the to-do items that are open. A finished list ends the plan."""
        query = select(*messages.c["id", "time", "text", "detail"])
        query = query.where(self._role("plan"), _of_main_agent())
        rows = self._connection.execute(query.order_by(*NEWEST_FIRST).limit(MAX_PLAN_ROWS)).all()
        plan = ""
        todos: dict[object, dict[str, str]] = {}
        for id, time, text, detail in reversed(rows):
            if detail and "todos" in detail:
                todos = _updated(todos, detail["todos"])
                plan = plan if _open(todos.values()) else ""
            else:
                plan = self._quotable(text, time, id)
        return plan, _open(todos.values())

    def opening_plan(self) -> str:
        """A session may start from a plan that the user approved in another. That is its task."""
        roles = messages.c.role.in_(("user", "assistant", "tool", "plan"))
        query = select(*messages.c["id", "time", "role", "text", "detail"])
        query = query.where(self._belongs, roles).order_by(*IN_ORDER).limit(1)
        first = self._connection.execute(query).first()
        if first is None or first.role != "plan" or "todos" in (first.detail or {}):
            return ""
        return self._quotable(first.text, first.time, first.id)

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


def previous_sessions(
    connection: Connection, scope: tuple[int, ...], host: str, name: str
) -> list[Row[Any]]:
    """The project's other sessions in which the user spoke or approved a plan, the latest first."""
    is_task = messages.c.role.in_(("user", "plan"))
    spoke = exists().where(messages.c.session_id == sessions.c.id, is_task)
    is_other = (sessions.c.name != name) | (sessions.c.host != host)
    query = select(sessions).where(sessions.c.project_id.in_(scope), is_other, spoke)
    return list(
        connection.execute(query.order_by(sessions.c.last_at.desc()).limit(RECENT_SESSIONS))
    )


def _is_no_report(answer: str, prompt: str) -> bool:
    """For an answer with no work before it."""
    limit = MAX_FAREWELL_CHARS if quoting.may_be_courtesy(prompt) else MIN_REPORT_CHARS
    return 0 < len(answer) < limit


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
