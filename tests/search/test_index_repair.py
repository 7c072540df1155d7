import os
import shutil

import pytest
from support.chats import filler, import_chat, texts

from foreword.app import operations
from foreword.daemon import link
from foreword.search.checksums import code_checksum
from foreword.text import tokens

FACT = "The pelican port is 8443."


@pytest.fixture
def folder(user):
    """The index of a history that is on disk, with no daemon running."""
    user.repository()
    import_chat(user, "s", FACT, *filler())
    user.settle()
    user.run("stop")
    return user.data / "search" / "history"


def overwrite_middle(path):
    data = bytearray(path.read_bytes())
    data[8 : len(data) // 2] = bytes(len(data) // 2 - 8)
    path.write_bytes(data)


DAMAGE = {
    "state": lambda folder: (folder / "manifest").write_bytes(b"\xff{"),
    "listing": lambda folder: next(folder.rglob("meta.json")).write_text("{"),
    "cut": lambda folder: next(folder.rglob("*.idx")).write_bytes(b"x"),
    "missing": lambda folder: next(folder.rglob("*.term")).unlink(),
    "zeroed": lambda folder: overwrite_middle(next(folder.rglob("*.idx"))),
    "deleted": shutil.rmtree,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_without_asking(user, folder, damage):
    [old] = folder.glob("version-*")
    DAMAGE[damage](folder)
    assert texts(user, "pelican") == [FACT]
    assert user.settle()["faults"] == []
    [new] = folder.glob("version-*")
    assert new != old


def test_an_index_from_another_tokenizer_is_rebuilt(user, folder):
    [old] = folder.glob("version-*")
    made_by, manifest = code_checksum(tokens).encode(), folder / "manifest"
    manifest.write_bytes(manifest.read_bytes().replace(made_by, made_by[::-1]))
    assert texts(user, "pelican") == [FACT]
    assert not old.exists()


def test_an_index_in_the_first_release_s_layout_goes(user, folder):
    next(folder.glob("version-*")).rename(folder / "words-abc")
    (folder / "manifest").unlink()
    assert texts(user, "pelican") == [FACT]
    assert not (folder / "words-abc").exists()


def test_an_index_of_a_database_that_is_gone_is_not_believed(user, folder):
    for path in user.data.glob("foreword.db*"):
        path.unlink()
    import_chat(user, "new", "The gannet came first.", "Good.", *filler(450))
    assert texts(user, "pelican") == []
    assert texts(user, "gannet") == ["The gannet came first."]


def test_an_index_that_cannot_be_written_is_a_fault_and_search_goes_on(user, folder):
    shutil.rmtree(folder)
    (folder / "manifest" / "in the way").mkdir(parents=True)
    assert texts(user, "pelican") == [FACT]
    assert [fault["area"] for fault in user.settle()["faults"]] == ["history index"]
    assert not list(folder.glob("version-*"))


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def search_in_sandbox(user, query):
    return link.Caller(user.cwd).run_here(operations.HISTORY_SEARCH, query)["results"]


@pytest.mark.parametrize("has_index", [True, False])
def test_a_sandbox_finds_everything_and_writes_nothing(user, folder, has_index):
    user.prompt("And the puffin port?")
    user.settle()
    user.run("stop")
    for lock in folder.rglob(".tantivy-*.lock"):
        os.unlink(lock)
    if not has_index:
        shutil.rmtree(folder)
    before = files_in(user.data)
    assert len(search_in_sandbox(user, "port")) == 2
    assert files_in(user.data) == before


def test_a_sandbox_with_no_database_finds_nothing_and_makes_none(user):
    before = files_in(user.data)
    assert search_in_sandbox(user, "anything") == []
    assert files_in(user.data) == before
