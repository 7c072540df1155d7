"""Which files the agent used for which prompts, in a repository's latest recorded sessions."""

from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from foreword.storage.database import Database
from foreword.storage.lists import among
from foreword.storage.tables.history import messages, sessions, touches

MAX_SESSIONS = 200
MAX_CALLS = 6000
PROMPT_CHARS = 6000


class PastTurn(NamedTuple):
    session: int
    time: float
    prompt: str
    paths: list[str]


_asked = messages.alias()
_PROMPT = (
    select(_asked.c.id)
    .where(_asked.c.session_id == messages.c.session_id, _asked.c.role == "user")
    .where(_asked.c.time <= messages.c.time, _asked.c.detail["question"].as_string().is_(None))
    .order_by(_asked.c.time.desc())
    .limit(1)
    .scalar_subquery()
)
# A session that carries out an approved plan starts with no prompt.
_PLAN = (
    select(func.min(_asked.c.id))
    .where(_asked.c.session_id == messages.c.session_id, _asked.c.role == "plan")
    .scalar_subquery()
)
_LATEST_SESSIONS = (
    select(sessions.c.id)
    .where(sessions.c.project_id.in_(bindparam("projects", expanding=True)))
    .order_by(sessions.c.last_at.desc())
    .limit(MAX_SESSIONS)
)
_LATEST_CALLS = (
    select(messages.c.id)
    .where(messages.c.role == "tool", messages.c.session_id.in_(_LATEST_SESSIONS))
    .order_by(messages.c.time.desc())
    .limit(MAX_CALLS)
)
_USES = (
    select(func.coalesce(_PROMPT, _PLAN), touches.c.path)
    .select_from(messages.outerjoin(touches))
    .where(messages.c.id.in_(_LATEST_CALLS))
    .distinct()
)


def read(database: Database, scope: tuple[int, ...]) -> list[PastTurn]:
    """Newest first. A turn without recorded tool calls is left out: it may have had some."""
    paths: dict[int, list[str]] = {}
    with database.read() as connection:
        for prompt, path in connection.execute(_USES, {"projects": scope}):
            paths.setdefault(prompt, []).extend([path] if path else [])
        opening = func.substr(messages.c.text, 1, PROMPT_CHARS)
        prompts = select(messages.c.id, messages.c.session_id, messages.c.time, opening)
        found = prompts.where(among(messages.c.id, paths)).order_by(messages.c.time.desc())
        rows = connection.execute(found).all()
    return [PastTurn(session, time, text, paths[id]) for id, session, time, text in rows]
