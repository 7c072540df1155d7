import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support.chats import filler, import_chat, search, texts, write_chat
from support.user import wait_for

from foreword.app.wiring import App
from foreword.errors import ForewordError
from foreword.storage import engines, erasing
from foreword.storage.database import Store
from foreword.storage.locks import Busy
from foreword.storage.tables.history import projects

KILLED_WRITER = """
import os, pathlib, signal, sys
from foreword.storage.database import Store
from foreword.storage.tables.history import projects
store = Store(pathlib.Path(sys.argv[1]))
with store.write() as connection:
    connection.execute(projects.insert().values(name="whole", key="whole"))
with store.write() as connection:
    connection.execute(projects.insert().values(name="half" * 1_000_000, key="half"))
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "a b?#%.db")) as store:
        yield store


def keys_in(store):
    with store.read() as connection:
        return [row.key for row in connection.execute(projects.select())]


def test_eight_sessions_stop_together_during_an_import(user):
    user.repository()
    chat = write_chat(user, "long", *filler(3000))
    with ThreadPoolExecutor(9) as pool:
        jobs = [pool.submit(user.run, "import", chat)]
        for n in range(8):
            jobs.append(pool.submit(user.event, "Stop", f"s{n}", last_assistant_message="Egret."))
    for job in jobs:
        job.result()
    wait_for(lambda: len(search(user, "egret")) == 8)
    assert user.settle()["search"]["passages"] == 3008


@pytest.mark.parametrize("read_only", [False, True])
def test_a_writer_killed_in_mid_write_loses_only_that_write(tmp_path, read_only):
    path = tmp_path / "data" / "x.db"
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, path])
    assert killed.returncode == -signal.SIGKILL
    (tmp_path / "data" / "x.db-shm").unlink()
    with closing(Store(path, read_only=read_only)) as store:
        assert keys_in(store) == ["whole"]
        assert (tmp_path / "data" / "x.db-shm").exists() != read_only


def test_a_locked_database_is_a_short_wait_for_writers_and_none_for_readers(store):
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Busy), store.write(wait=0.01):
            pass
        assert keys_in(store) == []
    with store.write(wait=0.01) as connection:
        connection.execute(projects.insert().values(name="a", key="a"))
    assert keys_in(store) == ["a"]


def test_no_write_meets_the_checkpoint_of_another_process(store):
    with closing(Store(store.path)) as other, other.writer(), pytest.raises(Busy):
        store.write(wait=0.01).__enter__()


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.write() as connection:
        connection.execute(projects.insert().values(name="a", key="a"))
        raise ZeroDivisionError
    assert keys_in(store) == []


def test_the_log_shrinks_after_a_large_write_and_deleting_gives_space_back(app):
    store = app.database
    for key, name in (("large", "x" * 30_000_000), ("a", ""), ("b", "")):
        with store.write() as connection:
            connection.execute(projects.insert().values(name=name, key=key))
    log = store.path.with_name(f"{store.path.name}-wal")
    assert log.stat().st_size <= engines.MAX_WAL_BYTES
    with store.write() as connection:
        connection.execute(projects.delete())
    erasing.shrink(store)
    assert store.path.stat().st_size + log.stat().st_size < 1_000_000


@pytest.mark.parametrize("url", ["", "mysql://u:hunter2@h/db", "sqlite://", "no url"])
def test_a_url_that_is_not_understood_is_not_repeated(url):
    with pytest.raises(ForewordError, match="not understood") as raised:
        Store(url)
    assert "hunter2" not in str(raised.value)


def test_a_file_that_is_no_database_is_set_aside_whole(user):
    user.repository()
    garbage = b"not a database " * 1000
    (user.data / "foreword.db").write_bytes(garbage)
    user.prompt("The crane still works.")
    assert texts(user, "crane") == ["The crane still works."]
    [kept] = user.settle()["search"]["damaged_databases"]
    assert Path(kept).read_bytes() == garbage
    assert kept in user.run("doctor", check=False).stdout


def test_damage_met_in_mid_run_costs_only_the_damaged_rows(user):
    user.repository()
    user.run("remember", "Deploys happen on Tuesdays.")
    import_chat(
        user, "s", "The first swift.", *filler(), "The lost swift.", *filler(), "Last swift."
    )
    user.settle()
    user.run("stop")
    path = user.data / "foreword.db"
    data = bytearray(path.read_bytes())
    page = data.index(b"The lost swift.") // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    path.write_bytes(data)

    assert "damaged" in user.run("history", "show", "s", check=False).stderr
    wait_for(lambda: user.run("history", "list", check=False).returncode == 0)
    assert sorted(texts(user, "swift")) == ["Last swift.", "The first swift."]
    assert "Tuesdays" in user.run("memory", "list").stdout
    [kept] = user.data.glob("damaged/*/foreword.db")
    assert b"\xff" * 4096 in kept.read_bytes()
    user.run("import", user.folder / "chats")
    assert len(texts(user, "swift")) == 3


KILLED_REPAIR = """
import os, pathlib, signal, sys
from foreword.app.wiring import App
from foreword.storage.tables.history import projects
database = App(pathlib.Path(sys.argv[1])).database
with database.write() as connection:
    connection.execute(projects.insert().values(name="in the log", key="in the log"))
rename = pathlib.Path.rename
def rename_and_die(self, target):
    moved = rename(self, target)
    if self.name == sys.argv[2]:
        os.kill(os.getpid(), signal.SIGKILL)
    return moved
pathlib.Path.rename = rename_and_die
database._abandon()
"""


@pytest.mark.parametrize("last_moved", ["unfinished.db", "foreword.db-wal", "foreword.db"])
def test_a_repair_that_is_killed_halfway_loses_no_row(tmp_path, last_moved):
    done = subprocess.run([sys.executable, "-c", KILLED_REPAIR, tmp_path, last_moved])
    assert done.returncode == -signal.SIGKILL
    with closing(App(tmp_path).database) as database:
        assert keys_in(database) == ["in the log"]
    [kept] = tmp_path.glob("damaged/*/foreword.db")
    with closing(Store(kept, read_only=True)) as old:
        assert keys_in(old) == ["in the log"]
