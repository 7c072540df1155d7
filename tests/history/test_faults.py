from support.sessions import Session
from support.user import wait_for

from foreword.app.wiring import App
from foreword.core.events import Event, Kind
from foreword.history.recording import transcripts


def test_reading_one_transcript_does_not_clear_the_fault_of_another(user, local, monkeypatch):
    def read(writer, source, progress):
        if source.path == bad.path:
            raise OSError("unreadable")

    user.repository()
    bad, good = Session(user, "bad", hooks=False), Session(user, "good", hooks=False)
    monkeypatch.setattr(transcripts, "read", read)
    app, request = App(user.data, is_daemon=True), local()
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
        app.catch_up.after(request, event)
        wait_for(lambda: not app.scheduler.pending())
    app.close()
    assert [fault.cause for fault in app.log.faults()] == ["OSError: unreadable"]
