"""What `status` and `doctor` say of recording."""

import time
from pathlib import Path

from sqlalchemy import func, select

from foreword.core.health import Check, Status
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.history import pauses, times
from foreword.history.projects import Projects
from foreword.history.recording import queue
from foreword.history.recording.recorder import AREA, Recorder
from foreword.storage.tables.history import messages, sessions, transcripts
from foreword.text.plurals import counted, skipped_records

# A transcript with this many records and no conversation is in a format that we do not know.
SUSPICIOUS_RECORDS = 5
RECENT_SECONDS = 30 * 86400


def status(projects: Projects, request: Request) -> Status:
    home = request.home
    here = sessions.c.project_id.in_(projects.scope(request))
    with projects.database.read() as connection:
        session_count, last_at = connection.execute(
            select(func.count(), func.max(sessions.c.last_at)).where(here)
        ).one()
        in_session = messages.c.session_id.in_(select(sessions.c.id).where(here))
        message_count = connection.scalar(select(func.count()).where(in_session))
    paused_since, queued = pauses.paused_since(home), len(queue.waiting(home))
    phrases = [
        f"paused since {times.local(paused_since)}" if paused_since else "",
        "" if request.settings.recording else "switched off",
        f"{counted(message_count or 0, 'message')} in {counted(session_count, 'session')}",
        f"the latest on {times.local(last_at)}" if last_at else "",
        f"{counted(queued, 'event')} waiting to be stored" if queued else "",
    ]
    return {
        "summary": ", ".join(filter(None, phrases)),
        "paused": paused_since is not None,
        "sessions": session_count,
        "messages": message_count,
        "last_at": last_at,
        "queued": queued,
    }


def checks(recorder: Recorder, projects: Projects, request: Request) -> list[Check]:
    home = request.home
    found = [_write_check(recorder, projects, request)]
    if failed := queue.set_aside(home):
        detail = f"{counted(len(failed), 'event')} could not be stored; see {failed[0].parent}"
        cure = "run `foreword import` to read those sessions from their transcripts"
        found.append(Check("queue", "note", detail, cure))
    return found if found[0].state == "fault" else found + _transcript_checks(projects)


def _write_check(recorder: Recorder, projects: Projects, request: Request) -> Check:
    """Only a write shows that writing works."""
    if not recorder.database.read_only:
        try:
            recorder.probe(request)
        except Exception as error:
            cure = f"check that {request.home} is writable and that its disk has room"
            return Check(AREA, "fault", f"the history cannot be written: {describe(error)}", cure)
    if since := pauses.paused_since(request.home):
        return Check(AREA, "note", f"paused since {times.local(since)}", "run `foreword resume`")
    if not request.settings.recording:
        return Check(AREA, "note", "switched off by the `recording` setting")
    return Check(AREA, "ok", str(status(projects, request)["summary"]))


def _transcript_checks(projects: Projects) -> list[Check]:
    is_recent = transcripts.c.read_at > time.time() - RECENT_SECONDS
    odd = transcripts.c.unknown_records + transcripts.c.broken_records
    with projects.database.read() as connection:
        rows = connection.execute(select(transcripts).where(odd > 0, is_recent)).all()
    by_path = {row.path: row for row in rows if Path(row.path).exists()}
    if not by_path:
        return []
    unknown = sum(row.unknown_records for row in by_path.values())
    broken = sum(row.broken_records for row in by_path.values())
    detail = f"{skipped_records(unknown, broken)} in {counted(len(by_path), 'transcript')}"
    for row in by_path.values():
        if not row.events and row.unknown_records + row.broken_records >= SUSPICIOUS_RECORDS:
            detail += f"; no conversation was found in {row.path}"
            break
    cure = "after you upgrade Foreword, run `foreword import` to read them again" if unknown else ""
    return [Check("transcripts", "note", detail, cure)]
