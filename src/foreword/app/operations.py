"""Every operation that a command, an MCP tool or the page can ask of the daemon.

Arguments and results travel as JSON, and keep the types of the method that an entry leads to.
Every command imports this table, so it imports nothing else.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, TypeVar

if TYPE_CHECKING:
    from foreword.app.wiring import App
    from foreword.core.request import Request

P = ParamSpec("P")
R = TypeVar("R", covariant=True)

BY_NAME: dict[str, Operation[..., object]] = {}  # a message on the socket holds the name


class Operation(Generic[P, R]):
    def __init__(
        self, name: str, method: Callable[[App], Callable[Concatenate[Request, P], R]]
    ) -> None:
        self.name, self.method = name, method
        BY_NAME[name] = self


CODE_SEARCH = Operation("code.search", lambda app: app.code.search)
CODE_RELATED = Operation("code.related", lambda app: app.code.related)
CODE_INDEX = Operation("code.index", lambda app: app.code.index)
CODE_PROGRESS = Operation("code.progress", lambda app: app.code.progress)

HISTORY_SEARCH = Operation("history.search", lambda app: app.history.search)
HISTORY_SESSIONS = Operation("history.sessions", lambda app: app.history.sessions)
HISTORY_SHOW = Operation("history.show", lambda app: app.history.show)
HISTORY_FORGET = Operation("history.forget", lambda app: app.history.forget)
IMPORT_FOLLOW = Operation("import.follow", lambda app: app.commands.follow_import)
IMPORT_FINISH = Operation("import.finish", lambda app: app.commands.finish_import)

PROJECTS_LISTING = Operation("projects.listing", lambda app: app.project_commands.listing)
PROJECTS_RENAME = Operation("projects.rename", lambda app: app.project_commands.rename)
PROJECTS_JOIN = Operation("projects.join", lambda app: app.project_commands.join)
PROJECTS_SPLIT = Operation("projects.split", lambda app: app.commands.split_project)

MEMORY_ADD = Operation("memory.add", lambda app: app.memories.add)
MEMORY_CLOSE_RULES = Operation("memory.close_rules", lambda app: app.memories.close_rules)
MEMORY_LISTING = Operation("memory.listing", lambda app: app.memories.listing)
MEMORY_SEARCH = Operation("memory.search", lambda app: app.memories.search)
MEMORY_GET = Operation("memory.get", lambda app: app.memories.get)
MEMORY_PAIRS = Operation("memory.pairs", lambda app: app.memories.pairs)
MEMORY_OPENING = Operation("memory.opening", lambda app: app.opening_rules.of)
MEMORY_EDIT = Operation("memory.edit", lambda app: app.memories.edit)
MEMORY_FORGET = Operation("memory.forget", lambda app: app.memories.forget)
MEMORY_PIN = Operation("memory.pin", lambda app: app.memories.pin)
MEMORY_REVIEW = Operation("memory.review", lambda app: app.memories.review)

TEAM_SHARED = Operation("team.shared", lambda app: app.team.shared)
TEAM_PUSH = Operation("team.push", lambda app: app.team.push)
TEAM_PULL = Operation("team.pull", lambda app: app.team.pull)
BEADS_SEARCH = Operation("beads.search", lambda app: app.beads.search)

RECALL_PREVIEW = Operation("recall.preview", lambda app: app.context.preview)
STATS_SUMMARY = Operation("stats.summary", lambda app: app.stats.summary)
STATS_OF_SESSION = Operation("stats.of_session", lambda app: app.stats.of_session)
STATUS_REPORT = Operation("status.report", lambda app: app.doctor.status)
DOCTOR_EXAMINE = Operation("doctor.examine", lambda app: app.doctor.examine)
DOCTOR_REPAIR = Operation("doctor.repair", lambda app: app.doctor.repair)
