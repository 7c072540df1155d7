import contextlib
import math
import os
import random
import shutil
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from support.clock import wait_until_settled
from support.trees import found, function, modules, named_in, target
from support.user import wait_for

from foreword.app.wiring import App
from foreword.code.disk import notifier, watcher
from foreword.code.index import build

REFUND, CHARGE = function("refund"), function("charge")


def sees(user, query, paths):
    """The kernel tells of a change a moment after it is made. No sweep is due for minutes."""
    return wait_for(lambda: found(user, query) == paths, seconds=10)


@pytest.fixture
def watched(user):
    root = user.repository({"pay/order.py": REFUND, ".gitignore": "out/\n"})
    user.run("index")
    assert user.settle()["code"]["targets"][0]["watched"]
    return root


def test_an_edit_that_keeps_the_size_and_time_is_seen(user, watched):
    before = (watched / "pay/order.py").stat()
    user.write({"pay/order.py": CHARGE})
    os.utime(watched / "pay/order.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sees(user, "charge", ["pay/order.py"])
    assert "def charge" in user.prompt("explain the charge function in pay/order.py")
    assert found(user, "refund") == []


def test_folders_that_are_new_moved_or_made_again_stay_watched(user, watched):
    user.write({"a/b/c/one.py": CHARGE, "out/ignored.py": CHARGE})
    assert sees(user, "charge", ["a/b/c/one.py"])
    (watched / "a").rename(watched / "z")
    user.settle()
    user.write({"z/b/c/two.py": CHARGE})
    assert sees(user, "charge", ["z/b/c/one.py", "z/b/c/two.py"])
    shutil.rmtree(watched / "pay")
    (watched / "pay").mkdir()
    assert sees(user, "refund", [])
    user.settle()
    user.write({"pay/again.py": REFUND})
    assert sees(user, "refund", ["pay/again.py"])


def test_a_change_to_any_ignore_file_is_seen(user, watched):
    for name in ".forewordignore", "pay/.gitignore", ".git/info/exclude":
        user.write({"pay/new.py": CHARGE, name: "new.py\n"})
        assert sees(user, "charge", [])
        (watched / name).unlink()
        assert sees(user, "charge", ["pay/new.py"])


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows no such name")
def test_a_name_that_breaks_the_watch_does_not_end_the_watching(user, watched):
    user.write({"caf\udce9.py": ""})
    user.settle()
    user.write({"pay/order.py": CHARGE})
    assert sees(user, "charge", ["pay/order.py"])
    assert user.settle()["code"]["targets"][0]["watched"]


def test_a_project_that_is_made_afresh_in_the_same_place(user, watched):
    shutil.rmtree(watched)
    user.repository({"pay/other.py": CHARGE})
    assert sees(user, "charge refund", ["pay/other.py"])
    user.settle()
    user.write({"pay/more.py": CHARGE})
    assert sees(user, "charge", ["pay/more.py", "pay/other.py"])


def test_changes_made_while_no_daemon_ran_are_seen_by_the_first_prompt(user, watched):
    user.run("stop")
    (watched / "pay/order.py").unlink()
    user.write({"pay/bill.py": CHARGE + REFUND})
    assert named_in(user.prompt("explain the refund function")) == {"pay/bill.py"}


def test_a_branch_switch_never_gives_the_other_branchs_code(user):
    user.repository(modules(400))
    user.git("switch", "-qc", "other")
    user.write({path: function(f"journal_{n}") for n, path in enumerate(modules(400))})
    user.git("commit", "-qam", "Rename")
    user.run("index")
    user.git("switch", "-q", "main")
    assert "def journal" not in user.prompt("explain journal_7 in pkg/ledger_7.py")
    assert sees(user, "journal", [])
    assert "def ledger_7(" in user.prompt("explain ledger_7 in pkg/ledger_7.py", session="s2")
    assert target(user)["files"] == 400


def test_a_snapshot_refuses_text_that_it_did_not_index(user, app, local):
    root = user.repository({"a.py": REFUND, "b.py": REFUND})
    (snapshot,), _ = app.targets.snapshots(local(), math.inf)
    user.write({"a.py": "\n" + REFUND, "../secret.py": REFUND})
    (root / "b.py").unlink()
    (root / "b.py").symlink_to(user.folder / "secret.py")
    assert [snapshot.read(path) for path in ("a.py", "b.py", "../secret.py")] == [None] * 3


def test_many_edits_leave_each_file_once_in_few_segments(user, app, local):
    user.repository(modules(3))
    user.configure(cooldownMs=0)
    for number in range(20):
        user.write({f"pkg/ledger_{number % 9}.py": function(f"edit_{number}")})
        (snapshot,), _ = app.targets.snapshots(local(), math.inf)
        assert snapshot.searcher.num_docs == len(snapshot.files) == max(3, min(9, number + 1))
        assert snapshot.searcher.num_segments < build.MERGE_AT
    assert len(list(user.data.glob("indexes/*/version-*"))) == 1


def test_where_watching_fails_a_prompt_sweeps_after_the_cooldown(user, local, monkeypatch):
    def refuse(folders):
        raise OSError("OS file watch limit reached")

    def listed():
        (snapshot,), _ = app.targets.snapshots(local(), math.inf)
        return sorted(snapshot.files)

    monkeypatch.setattr(watcher, "Watch", refuse)
    user.repository({"a.py": REFUND})
    user.configure(cooldownMs=60_000)
    app = App(user.data, is_daemon=True)
    try:
        assert listed() == ["a.py"]
        wait_for(lambda: not app.scheduler.pending())
        user.write({"b.py": CHARGE})
        assert listed() == ["a.py"]
        user.configure(cooldownMs=0)
        assert listed() == ["a.py", "b.py"]
    finally:
        app.close()


def test_a_new_file_that_is_edited_twice_at_once_is_shown_as_it_ends_up(user, watched):
    def shown(number):
        context = user.prompt(f"what does levy_{number} return?", session=f"s{number}")
        return f"def levy_{number}()" in context and context

    for number in range(8):
        path = f"new_{number // 2}/deep/tax_{number}.py"
        for rate in "first", "again", "final":
            user.write({path: f"def levy_{number}():\n    return '{rate}'\n"})
            time.sleep(number * 0.015)  # so that the edits meet each stage of an update
        context = wait_for(partial(shown, number))
        assert f"def levy_{number}():\n    return 'final'" in context


def test_every_folder_of_a_tree_with_several_notifiers_is_heard(tmp_path, monkeypatch):
    monkeypatch.setattr(notifier, "FOLDERS_A_NOTIFIER", 2)
    files = [tmp_path.resolve() / str(number) / "a.py" for number in range(20)]
    for file in files:
        file.parent.mkdir()
    watching, heard = notifier.Watch([str(file.parent) for file in files]), set()
    for file in files:
        file.touch()
    assert wait_for(lambda: heard.update(watching.changes()) or heard >= set(map(str, files)), 10)


def test_an_index_that_follows_single_changes_holds_what_is_on_the_disk(user, app, local):
    root, chance = user.repository(modules(3)), random.Random(5)
    request = local()
    tree = app.targets.start(request, app.targets.configured(request)[0])
    for number in range(40):
        path = f"{chance.choice(['pkg', 'a', 'a/b'])}/ledger_{chance.randrange(3)}.py"
        changed = chance.choice([path, path, path.partition("/")[0]])
        if chance.random() < 0.7:
            user.write({path: function(f"edit_{number}")})
        elif changed == path:
            (root / path).unlink(missing_ok=True)
        else:
            shutil.rmtree(root / changed, ignore_errors=True)
        tree.schedule(
            [changed, *(set(map(str, Path(path).parents[:-1])) - set(tree._listing.folders))]
        )
        tree.wait(math.inf)
        on_disk = {str(file.relative_to(root)): file.read_text() for file in root.rglob("*.py")}
        assert {path: tree.snapshot.read(path) for path in tree.snapshot.files} == on_disk
        assert tree.snapshot.searcher.num_docs == len(on_disk)


def test_a_large_tree_is_loaded_without_a_walk_and_is_current(user, app, local, monkeypatch):
    root = user.repository({"pay/a.py": REFUND, "pay/b.py": REFUND, "old/c.py": REFUND})
    app.targets.snapshots(local(), math.inf)
    wait_until_settled(root)
    user.write({"pay/a.py": CHARGE, "pay/d.py": CHARGE, "old/.forewordignore": "c.py"})
    (root / "pay/b.py").unlink()
    monkeypatch.setattr("foreword.code.sync.tree.FILES_TO_RESUME", 1)
    monkeypatch.delattr("foreword.code.disk.listing.Listing._walk_root")
    with contextlib.closing(App(user.data)) as later:
        (snapshot,), notes = later.targets.snapshots(local(), math.inf)
    assert notes == []
    texts = {path: snapshot.read(path) for path in snapshot.files}
    assert texts == {"pay/a.py": CHARGE, "pay/d.py": CHARGE}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the threads' names from /proc")
def test_an_idle_tree_is_not_polled_and_still_answers(user, watched):
    def is_polled():
        with contextlib.suppress(OSError):
            names = Path(f"/proc/{user.daemon()}/task").glob("*/comm")
            return any(name.read_text().startswith("thread-tantivy") for name in names)
        return True

    wait_for(lambda: not is_polled(), seconds=30)
    assert found(user, "refund") == ["pay/order.py"]
    assert is_polled()
