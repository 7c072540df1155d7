import random

import pytest
from sqlalchemy import func, select

from foreword.errors import ForewordError
from foreword.storage import erasing
from foreword.storage.tables.memory import memory_events as events

ROWS = 3000


@pytest.fixture
def database(app):
    """Its rows have grown and moved between pages, and then every other one was deleted."""
    database, rng = app.database, random.Random(0)
    row = {"memory": "m", "user_id": "", "time": 0, "event": "ADD", "note": ""}
    texts = [{"new_text": ("kept ", "gone ")[n % 2] * rng.randint(5, 60)} for n in range(ROWS)]
    with database.write() as connection:
        connection.execute(events.insert().values(row), texts)
        for id in rng.sample(range(ROWS), ROWS):
            connection.execute(events.update().filter_by(id=id).values(note="x" * (id % 300)))
        connection.execute(events.delete().where(events.c.new_text.startswith("gone")))
    return database


@pytest.mark.parametrize("note", [erasing.note_deleted_history, erasing.note_deleted_memory])
def test_copies_that_moved_rows_left_behind_are_erased(user, database, note):
    note(database)
    erasing.finish(database)
    assert b"gone" not in user.stored_bytes()
    assert not erasing.is_unfinished(database)
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(events)) == ROWS / 2
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


def test_a_disk_too_full_for_a_second_copy_still_gets_its_space_back(user, database, monkeypatch):
    def full(connection):
        raise ForewordError("the disk is full")

    monkeypatch.setattr(erasing, "_vacuum", full)
    before = len(user.stored_bytes())
    with database.write() as connection:
        connection.execute(events.delete())
        erasing.note_deleted_history(database)
    with pytest.raises(ForewordError, match="full"):
        erasing.finish(database)
    assert len(user.stored_bytes()) < before / 3
    assert erasing.is_unfinished(database)
