from support.sessions import Session
from support.user import wait_for

from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.history.recording import transcripts
from foreword.history.recording.catchup import CatchUp


def test_reading_one_transcript_does_not_clear_the_fault_of_another(user, monkeypatch):
    def read(writer, source, progress):
        if source.path == bad.path:
            raise OSError("unreadable")

    user.repository()
    bad, good = Session(user, "bad", hooks=False), Session(user, "good", hooks=False)
    monkeypatch.setattr(transcripts, "read", read)
    request = Request(Runtime(user.data, is_daemon=True), user.cwd, user.env)
    for session in bad, good:
        session.prompt("Add retries.")
        event = Event(
            host="claude-code",
            kind=Kind.END,
            session=session.name,
            folder=session.folder,
            id="1",
            time=1,
            transcript=str(session.path),
        )
        request.runtime.get(CatchUp).after(request, event)
        wait_for(lambda: not request.runtime.background.pending())
    request.runtime.close()
    assert [fault.cause for fault in request.runtime.log.faults()] == ["OSError: unreadable"]
