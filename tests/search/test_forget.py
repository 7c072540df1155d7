import signal
import sys

import tantivy
from support.chats import days_ago, filler, import_chat, search, texts, write_chat

SECRET = "xzqjzxkqjzxkqz"


def traces(user):
    """The index compresses its terms, so they are asked for as well as searched for."""
    folders = (path.parent for path in user.data.glob("search/history/*/meta.json"))
    searchers = (tantivy.Index.open(str(folder)).searcher() for folder in folders)
    in_index = any(searcher.doc_freq("terms", SECRET) for searcher in searchers)
    return {"bytes": SECRET.encode() in user.stored_bytes(), "terms": in_index}


def size_of(user):
    return sum(path.stat().st_size for path in user.data.rglob("*") if path.is_file())


def test_a_forgotten_session_leaves_no_byte_and_no_vector(user, model):
    user.configure(embedding={"model": model}, capture=False)
    user.repository()
    write_chat(user, "private", f"The codename is {SECRET}.", f"Noted: {SECRET}.")
    write_chat(user, "kept", "The heron stays.", *filler())
    user.run("import", user.folder / "chats")
    before = user.settle()["search"]["vectors"]
    assert all(traces(user).values())

    user.run("history", "forget", "private")
    assert not any(traces(user).values())
    assert user.settle()["search"]["vectors"] == before - 2
    assert "private" not in {result["session"] for result in search(user, "the codename")}
    assert texts(user, "heron")[0] == "The heron stays."


def test_forgetting_gives_the_space_back_and_import_does_not_undo_it(user):
    user.repository()
    long = [f"Entry {n}: " + " ".join(f"w{n}x{i}" for i in range(300)) for n in range(1000)]
    path = write_chat(user, "big", *long)
    user.run("import", path)
    user.settle()
    before = size_of(user)
    user.run("history", "forget", "--all")
    assert size_of(user) < before / 5
    user.run("import", path.rename(path.with_name("copy.jsonl")))
    assert search(user, "entry") == []


def test_retention_deletes_only_idle_sessions(user):
    user.repository()
    import_chat(user, "old", f"The stork is {SECRET}.", *filler(), start=days_ago(40))
    import_chat(user, "recent", "The stork is back.", start=days_ago(10))
    assert len(search(user, "stork")) == 2
    user.configure(retentionDays=30)
    user.event("SessionStart", source="startup")
    user.settle()
    assert texts(user, "stork") == ["The stork is back."]
    assert not any(traces(user).values())


KILLED_FORGET = """
import os, pathlib, signal
from foreword.core.paths import data_folder
from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.app.wiring import App
HistoryIndex.settle = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
app = App(data_folder())
app.history.forget(Request.of(app.home, pathlib.Path.cwd(), os.environ), ("private",))
"""


def test_the_next_daemon_finishes_a_forget_that_was_killed(user):
    user.configure(capture=False)
    user.repository()
    import_chat(user, "private", f"The codename is {SECRET}.")
    import_chat(user, "kept", "The heron stays.", *filler())
    user.settle()
    user.run("stop")
    done = user.execute([sys.executable, "-c", KILLED_FORGET], check=False)
    assert done.returncode == -signal.SIGKILL, done.stderr
    assert all(traces(user).values())

    assert texts(user, "heron") == ["The heron stays."]
    user.settle()
    assert not any(traces(user).values())
