"""Which files the agent used for which prompts, in a repository's latest recorded sessions."""

from sqlalchemy import bindparam, func, select

from foreword.code.ranking.signals.history import MAX_TEXT_CHARS, History, Task
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.core.workspace import Workspace
from foreword.history import projects
from foreword.storage.database import Database
from foreword.storage.lists import among
from foreword.storage.tables.history import messages, sessions, touches

MAX_SESSIONS = 200
MAX_TOUCHES = 3000
MAX_PROJECTS = 16
DELAY_SECONDS = 0.05

_asked = messages.alias()
_PROMPT = (
    select(_asked.c.id)
    .where(_asked.c.session_id == messages.c.session_id, _asked.c.role == "user")
    .where(_asked.c.time <= messages.c.time)
    .order_by(_asked.c.time.desc())
    .limit(1)
    .scalar_subquery()
)
_LATEST_SESSIONS = (
    select(sessions.c.id)
    .where(sessions.c.project_id.in_(bindparam("projects", expanding=True)))
    .order_by(sessions.c.last_at.desc())
    .limit(MAX_SESSIONS)
)
_TOUCHES = (
    select(_PROMPT, touches.c.path)
    .select_from(touches.join(messages))
    .where(messages.c.role == "tool", messages.c.session_id.in_(_LATEST_SESSIONS))
    .order_by(messages.c.time.desc())
    .limit(MAX_TOUCHES)
)


class PastTurns:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._loaded: dict[tuple[Workspace, str], History] = {}

    def of(self, request: Request) -> History:
        """What is loaded now, which at first is nothing."""
        if (turns := self._loaded.get(_key(request))) is None:
            self.refresh(request)
        return turns or History()

    def refresh(self, request: Request) -> None:
        name = f"reading of past turns in {request.workspace.root}"
        self._runtime.background.submit(name, lambda: self._load(request), DELAY_SECONDS)

    def _load(self, request: Request) -> None:
        self._runtime.background.checkpoint()
        turns = History(_read(request))
        if len(self._loaded) >= MAX_PROJECTS:
            self._loaded.clear()
        self._loaded[_key(request)] = turns


def _key(request: Request) -> tuple[Workspace, str]:
    return request.workspace, request.compartment


def _read(request: Request) -> list[Task]:
    paths: dict[int, dict[str, None]] = {}
    scope = projects.scope(request)
    with request.runtime.get(Database).read() as connection:
        for prompt, path in connection.execute(_TOUCHES, {"projects": scope}):
            paths.setdefault(prompt, {})[path] = None
        opening = func.substr(messages.c.text, 1, MAX_TEXT_CHARS)
        rows = connection.execute(select(messages.c.id, opening).where(among(messages.c.id, paths)))
        texts = {id: text for id, text in rows}  # noqa: C416
    request.runtime.background.checkpoint()
    return [Task.of(texts.get(prompt, ""), list(used)) for prompt, used in paths.items()]
