from sqlalchemy import MetaData, create_engine, insert, select

from foreword.core.events import Event, Kind, ToolCall
from foreword.history.recording import queue
from foreword.storage import migrations


def test_a_masked_message_gets_the_digest_that_it_would_get_today(app, local, tmp_path):
    common = {"host": "h", "session": "s", "folder": "/p", "time": 1.0, "id": "1"}
    events = [
        Event(kind=Kind.ANSWER, text="Booked for [private].", **common),
        Event(kind=Kind.TOOL, tool=ToolCall("Bash", "./login [REDACTED]", "ok"), **common),
    ]
    entries = [queue.hook_entry(app.secrets, local(), event).entry for event in events]
    engine, old = create_engine(f"sqlite:///{tmp_path}/old.db"), MetaData()
    with engine.begin() as connection:
        migrations.run_script(connection, "0001")
        old.reflect(connection)
        messages = old.tables["messages"]
        for entry in entries:
            row = {name: getattr(entry, name) for name in ("key", "time", "role", "text", "detail")}
            connection.execute(insert(messages), row | {"session_id": 1, "from_hook": True})
        connection.execute(messages.update().values(digest="0ddba11c0ffe"))
    migrations.back_up(tmp_path / "old.db", "0001")
    (backup,) = migrations.backups(tmp_path / "old.db")
    assert b"Booked for" in backup.read_bytes()
    assert b"0ddba11c0ffe" not in backup.read_bytes()
    migrations.upgrade(engine)
    with engine.connect() as connection:
        digests = connection.scalars(select(messages.c.digest).order_by(messages.c.id)).all()
    engine.dispose()
    assert digests == [entry.digest for entry in entries]
