"""Recording each hook's event before the hook returns, and completing the record afterwards."""

import time
from pathlib import Path

from sqlalchemy import func, select

from foreword.core import git
from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.history import deletion, pauses, projects, times
from foreword.history.entries import withheld
from foreword.history.recording import queue
from foreword.history.recording.recorder import AREA, Recorder
from foreword.service import features, operations
from foreword.service.catchup import CatchUp
from foreword.service.operations import operation
from foreword.settings import load
from foreword.storage import erasing
from foreword.storage.database import Database
from foreword.storage.tables.history import messages, sessions, transcripts
from foreword.text.plurals import counted

# A transcript with this many records and no conversation is in a format that we do not know.
SUSPICIOUS_RECORDS = 5
RECENT_SECONDS = 30 * 86400


def record(request: Request, event: Event) -> None:
    if incoming := queue.hook_entry(request, event):
        request.runtime.get(Recorder).record(request, incoming)
    if request.settings.enabled and (event.kind is Kind.COMPACTED or event.source == "compact"):
        request.runtime.get(CatchUp).before_restore(request, event)


def on_start(request: Request) -> None:
    recorder = request.runtime.get(Recorder)
    recorder.serve_queue(request, lambda: features.on_messages(request))
    request.runtime.get(CatchUp).sweep(request)
    request.runtime.background.submit("retention", lambda: _apply_retention(request))
    withheld.expire_guessable(request.runtime.home)
    if erasing.is_unfinished(database := request.runtime.get(Database)):
        request.runtime.background.submit("unfinished erasing", lambda: erasing.finish(database))


def on_event(request: Request, event: Event) -> None:
    request.runtime.get(CatchUp).after(request, event)
    background = request.runtime.background
    if event.kind is Kind.START:
        background.submit("retention", lambda: _apply_retention(request))
        if request.workspace.git_folder:
            background.submit("git", git.check_works)
    elif event.kind is Kind.PROMPT and request.settings.retention_days:
        job = f"retention in {request.workspace.root}"
        background.submit(job, lambda: deletion.expire(request, projects.scope(request)))


def _apply_retention(request: Request) -> None:
    """To every project, unless the settings have none."""
    entries = load.project_folders(request.runtime.home, request.user_home, request.env)
    if any(request.at(folder).settings.retention_days for folder in (Path("/"), *entries)):
        deletion.expire(request)


@operation
def take_in(request: Request) -> None:
    """Return when what another process has imported is searchable by words."""
    projects.clear_cache(request.runtime)
    operations.run(request, "search.catch_up", {})
    operations.run(request, "memory.catch_up", {})
    features.on_messages(request)


def status(request: Request) -> dict[str, object]:
    home = request.runtime.home
    here = sessions.c.project_id.in_(projects.scope(request))
    with request.runtime.get(Database).read() as connection:
        session_count, last_at = connection.execute(
            select(func.count(), func.max(sessions.c.last_at)).where(here)
        ).one()
        in_session = messages.c.session_id.in_(select(sessions.c.id).where(here))
        message_count = connection.scalar(select(func.count()).where(in_session))
    paused_since, queued = pauses.paused_since(home), len(queue.waiting(home))
    parts = [
        f"paused since {times.local(paused_since)}" if paused_since else "",
        "" if request.settings.recording else "switched off",
        f"{counted(message_count or 0, 'message')} in {counted(session_count, 'session')}",
        f"the last on {times.local(last_at)}" if last_at else "",
        f"{queued:,} waiting to be stored" if queued else "",
    ]
    return {
        "summary": ", ".join(filter(None, parts)),
        "paused": paused_since is not None,
        "sessions": session_count,
        "messages": message_count,
        "last_at": last_at,
        "queued": queued,
    }


def checks(request: Request) -> list[Check]:
    home = request.runtime.home
    found = [_write_check(request)]
    if failed := queue.set_aside(home):
        detail = f"{len(failed)} events could not be stored and are kept in {failed[0].parent}"
        found.append(Check("queue", "note", detail, "`foreword import` reads the transcripts"))
    return found if found[0].state == "fault" else found + _transcript_checks(request)


def _write_check(request: Request) -> Check:
    """Only a write shows that writing works."""
    runtime = request.runtime
    if not runtime.read_only:
        try:
            runtime.get(Recorder).probe(request)
        except Exception as error:
            cure = f"see that {runtime.home} can be written and its disk has room"
            return Check(AREA, "fault", f"the history cannot be written: {describe(error)}", cure)
    if since := pauses.paused_since(runtime.home):
        return Check(AREA, "note", f"paused since {times.local(since)}", "run `foreword resume`")
    if not request.settings.recording:
        return Check(AREA, "note", "switched off by the `recording` setting")
    return Check(AREA, "ok", str(status(request)["summary"]))


def _transcript_checks(request: Request) -> list[Check]:
    is_recent = transcripts.c.read_at > time.time() - RECENT_SECONDS
    odd = transcripts.c.unknown_records + transcripts.c.broken_records
    with request.runtime.get(Database).read() as connection:
        rows = connection.execute(select(transcripts).where(odd > 0, is_recent)).all()
    by_path = {row.path: row for row in rows if Path(row.path).exists()}
    if not by_path:
        return []
    unknown = sum(row.unknown_records for row in by_path.values())
    broken = sum(row.broken_records for row in by_path.values())
    detail = f"{unknown:,} unknown and {broken:,} broken records in {len(by_path):,} transcripts"
    for row in by_path.values():
        if not row.events and row.unknown_records + row.broken_records >= SUSPICIOUS_RECORDS:
            detail += f"; no conversation was found in {row.path}"
            break
    return [Check("transcripts", "note", detail, "a newer Foreword may know them, and rereads")]
