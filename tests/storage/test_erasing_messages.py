import random

import pytest
from sqlalchemy import bindparam, func, select

from foreword.storage import erasing
from foreword.storage.tables.history import messages, projects, sessions, touches

SESSIONS, ROWS = 24, 4000


@pytest.mark.parametrize(("column", "seed"), [("text", 0), ("detail", 3)])
def test_a_large_file_loses_every_copy_of_a_message_without_a_vacuum(
    user, app, monkeypatch, column, seed
):
    monkeypatch.setattr(erasing, "SMALL_FILE_BYTES", 0)
    database, rng = app.database, random.Random(seed)
    # Three sessions run at a time, and their rows grow afterwards, which moves them between pages.
    owners = [n * SESSIONS // ROWS // 3 * 3 + rng.randint(1, 3) for n in range(ROWS)]

    def content(id):
        if column == "text":
            return {"text": f"<s{id}> " * rng.randint(2, 90)}
        answer = "x" * rng.randint(2, 200)
        return {"text": answer, "detail": {"question": f"<s{id}> " * rng.randint(2, 90)}}

    rows = [{"session_id": id, "key": str(n), **content(id)} for n, id in enumerate(owners)]
    grown = [{"row": id, "digest": "x" * (id % 200)} for id in rng.sample(range(ROWS), ROWS)]
    session = {"project_id": 1, "host": "", "folder": "", "started_at": 0, "last_at": 0}
    with database.write() as connection:
        connection.execute(projects.insert().values(name="", key=""))
        names = [{"name": str(n)} for n in range(SESSIONS)]
        connection.execute(sessions.insert().values(session), names)
        connection.execute(messages.insert().values(time=0, role="user"), rows)
        connection.execute(messages.update().where(messages.c.id == bindparam("row")), grown)
        touched = [{"message_id": n + 1} for n in range(ROWS)]
        connection.execute(touches.insert().values(path="a", edited=False), touched)

    row = messages.c
    contents = select(row.session_id, row.text, row.detail).order_by(row.id)
    with database.read() as connection:
        kept = connection.execute(contents).all()

    for id in rng.sample(range(1, SESSIONS + 1), SESSIONS - 1):
        with database.write() as connection:
            ids = list(connection.scalars(select(messages.c.id).filter_by(session_id=id)))
            connection.execute(sessions.delete().filter_by(id=id))
            erasing.note_deleted_history(database)
        erasing.erase_messages(database, ids)
        assert f"<s{id}>".encode() not in user.stored_bytes()
        owners = [owner for owner in owners if owner != id]
        with database.read() as connection:
            for table in messages, touches:
                assert connection.scalar(select(func.count()).select_from(table)) == len(owners)
    with database.read() as connection:
        assert connection.execute(contents).all() == [one for one in kept if one[0] == owners[0]]
    assert erasing.is_unfinished(database)
