"""The background work that follows a daemon's start, a hook's event, and new messages.

These functions only schedule it. A feature's fault has one name, so any of them can clear it.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from foreword.core import git
from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.core.scheduler import FIRST_HOOK_SECONDS
from foreword.settings import load

if TYPE_CHECKING:
    from foreword.app.wiring import App


def resume(app: App, request: Request) -> None:
    """Take up what an earlier daemon left unfinished, unless that needs a caller's key."""

    def job() -> None:
        app.scheduler.checkpoint(FIRST_HOOK_SECONDS)
        with app.log.guard("code upkeep"):
            app.trees.prune()
        app.scheduler.checkpoint(FIRST_HOOK_SECONDS)
        with app.log.guard("recording upkeep"):
            _resume_recording(app, request)
        app.scheduler.checkpoint(FIRST_HOOK_SECONDS)
        after_messages(app, request)

    app.scheduler.soon("start-up", job)


def after_event(app: App, request: Request, event: Event) -> None:
    settings, guard = request.settings, app.log.guard
    with guard("code upkeep"):
        if settings.code_recall:
            app.track_records.observe(request, event)
            app.code.on_event(request, event)
    with guard("recording upkeep"):
        app.catch_up.after(request, event)
        if event.kind is Kind.START:
            app.scheduler.soon("retention", partial(_expire_everywhere, app, request))
            if request.workspace.git_folder:
                app.scheduler.soon("git", git.check_works)
        elif event.kind is Kind.PROMPT and settings.retention_days:
            job = f"retention in {request.workspace.root}"
            app.scheduler.soon(job, lambda: app.history.expire(request, here_only=True))
    with guard("search upkeep"):
        app.history_index.keep_up(request)
    with guard("memory upkeep"):
        app.capture.meet(request, event)
        if event.kind is Kind.PROMPT:
            app.capture.wake(request)
        app.learner.on_event(request, event)
    with guard("remote upkeep"):
        app.team.on_event(request, event)
    with guard("beads upkeep"):
        app.beads.on_event(request, event)
        if settings.beads.traces:
            app.beads_mirror.on_event(request, event)


def after_messages(app: App, request: Request) -> None:
    """The history has grown without a hook."""
    with app.log.guard("code upkeep"):
        app.track_records.refresh_all()
    with app.log.guard("search upkeep"):
        app.history_index.keep_up(request)
    with app.log.guard("memory upkeep"):
        app.capture.wake(request)
        app.memory_index.keep_up(request)


def _resume_recording(app: App, request: Request) -> None:
    from foreword.history.entries import withheld
    from foreword.storage import erasing

    app.recorder.serve_queue(request, partial(after_messages, app, request))
    app.catch_up.sweep(request)
    app.scheduler.soon("retention", partial(_expire_everywhere, app, request))
    withheld.expire_guessable(app.home)
    if erasing.is_unfinished(app.database):
        app.scheduler.soon("unfinished erasing", partial(erasing.finish, app.database))


def _expire_everywhere(app: App, request: Request) -> None:
    entries = load.project_folders(app.home, request.user_home, request.env)
    if any(request.at(folder).settings.retention_days for folder in (Path("/"), *entries)):
        app.history.expire(request)
