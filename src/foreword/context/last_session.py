"""Where the project's last session stopped, for a session that starts afresh."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row

from foreword.core import workspace
from foreword.core.events import Event
from foreword.core.request import Request
from foreword.history import times
from foreword.history.projects import Projects
from foreword.history.restore import failures, lines, quoting, recap
from foreword.history.restore.recap import Recap
from foreword.memory import withdrawn
from foreword.memory.records import Scope
from foreword.text.frames import one_line

INTRODUCTION = "Where the last session {} stopped ({}), for reference; not a request:"
REQUESTS_HEADING = "The user asked, oldest first:"
REQUEST_BYTES = 900
ANSWER_CHARS = 300
MAX_FILES = 5
MAX_TODOS = 3


def describe(projects: Projects, request: Request, event: Event) -> tuple[int | None, list[str]]:
    """This work tree's last session, and its id. Another work tree's is named as such."""
    scope = projects.scope(request)
    with projects.database.read() as connection:
        earlier = recap.previous_sessions(connection, scope, event.host, event.session)
        is_here = {folder: _is_here(request, folder) for folder in {s.folder for s in earlier}}
        for session in sorted(earlier, key=lambda session: not is_here[session.folder]):
            if work := _work(connection, session, Scope(scope[0], joined=scope)):
                place = "here" if is_here[session.folder] else _elsewhere(session.folder)
                return session.id, [INTRODUCTION.format(place, times.local(session.last_at)), *work]
    return None, []


def _is_here(request: Request, folder: str) -> bool:
    """A deleted worktree may have lain inside this one, and is not part of it."""
    place = Path(folder)
    return place.is_dir() and workspace.locate(place, request.user_home) == request.workspace


def _elsewhere(folder: str) -> str:
    return f"in another work tree, {one_line(folder)},"


def _work(connection: Connection, session: Row[Any], scope: Scope) -> list[str]:
    record = Recap(connection, session, withdrawn.load(connection, scope).strip)
    requests = quoting.quoted(record.requests(), "", REQUEST_BYTES // 2, REQUEST_BYTES)
    task = lines.labelled("It began with an approved plan", record.opening_plan())
    if not (requests or task):
        return []
    answer = lines.both_ends(record.last_report(), ANSWER_CHARS)
    todos = "; ".join(todo["text"] for todo in record.plans()[1][:MAX_TODOS])
    edited = [path for path, was in record.files(MAX_FILES) if was]
    return [
        *task,
        *([REQUESTS_HEADING, *requests] if requests else []),
        *lines.labelled("The agent answered", answer, 2 * ANSWER_CHARS),
        *lines.labelled("Still open", todos),
        *lines.failure(failures.standing(record.calls())),
        *lines.listed("Edited", edited, ", ", lines.LINE_BYTES),
    ]
