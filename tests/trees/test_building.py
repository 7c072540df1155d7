import contextlib
import math
import os
import shutil
import signal
import tempfile

import psutil
import pytest
from support.processes import module_of, processes_of
from support.trees import found, function, modules, named_in, target
from support.user import wait_for

from foreword.app import operations
from foreword.app.wiring import App
from foreword.code import report
from foreword.code.disk import listing
from foreword.code.index import build, plan, store
from foreword.code.sync import trees
from foreword.daemon import link
from foreword.search import folder

REFUND = function("refund")


@contextlib.contextmanager
def frozen_build(user):
    """Starts a session, and yields the worker of its build, which is stopped in its tracks."""

    def find_worker():
        return next((p for p in processes_of(user) if "multiprocessing-fork" in module_of(p)), None)

    user.configure(indexWorkers=1)
    user.event("SessionStart", source="startup")
    worker = wait_for(find_worker)
    worker.suspend()
    try:
        yield worker
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.resume()


def test_a_prompt_during_the_first_build_is_let_go_and_the_build_goes_on(user):
    user.repository(modules(1500))
    with frozen_build(user):
        user.configure(timeout=500)
        assert user.prompt("explain ledger_7 in pkg/ledger_7.py") == ""
        status = user.json("status")
        assert status["pending"] > 0
        assert status["code"]["targets"][0]["state"] == "building"
        assert status["code"]["targets"][0]["total"] == 1500
    assert user.settle()["code"]["summary"] == "ready: 1,500 files"


def test_a_killed_rebuild_is_a_failure_and_the_old_index_serves_until_the_next(user):
    user.repository({"refund.py": REFUND})
    user.run("index")
    user.run("stop")
    user.write(modules(1500))
    with frozen_build(user) as worker:
        worker.kill()
    user.settle()
    assert (target(user)["state"], target(user)["files"]) == ("failed", 1)
    assert named_in(user.prompt("explain the refund function", session="s2")) == {"refund.py"}
    assert target(user)["state"] == "failed"  # not tried again within lockTtlMs
    assert "ready: 1,501 files" in user.run("index").stdout
    assert user.settle()["faults"] == []


def test_workers_end_with_a_daemon_that_is_killed_outright(user):
    user.repository(modules(1500))
    with frozen_build(user):
        os.kill(user.daemon(), signal.SIGKILL)
    wait_for(lambda: not processes_of(user), seconds=20)
    assert target(user)["state"] == "absent"


def test_the_segments_of_several_workers_hold_every_file_once(user, app, local, monkeypatch):
    monkeypatch.setattr(plan, "FEW_FILES", 10)
    monkeypatch.setattr(build, "BYTES_A_WORKER", 1000)
    user.repository(modules(60))
    user.configure(indexWorkers=3)
    (snapshot,), _ = app.targets.snapshots(local(), math.inf)
    assert snapshot.searcher.num_segments == 3
    assert snapshot.searcher.num_docs == len(snapshot.files) == 60


def test_a_repository_whose_files_are_all_ignored_is_empty(user):
    user.repository({"a.py": REFUND, ".forewordignore": "*.py\n"})
    assert target(user)["state"] == "absent"
    assert "there is no source file to index (skipped: 1 ignored)" in user.run("index").stdout
    assert found(user, "refund") == []


def test_an_index_cut_short_by_a_limit_is_partial(user, app, local, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILES", 2)
    user.repository(modules(5))
    app.targets.snapshots(local(), math.inf)
    assert target(user)["summary"] == "partial: 2 files, stopped at the limit of 2 files"


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


def flip_unnoticed(path):
    before = path.stat()
    flip(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*/*.idx", flip),
        ("*/*.store", flip_unnoticed),
        ("*/*.store", os.unlink),
        ("*/meta.json", lambda path: path.write_text("{")),
        ("manifest", lambda path: path.write_bytes(b"")),
    ],
)
def test_an_index_damaged_on_the_disk_is_rebuilt(user, local, pattern, damage):
    user.repository({"refund.py": REFUND})
    with contextlib.closing(App(user.data)) as app:
        app.targets.snapshots(local(), math.inf)
    damage(next(user.data.glob(f"indexes/*/{pattern}")))
    assert target(user)["state"] == "absent"
    assert found(user, "refund") == ["refund.py"]


def test_an_index_damaged_or_removed_under_the_daemon_is_rebuilt(user):
    user.repository({"refund.py": REFUND})
    user.run("index")
    user.settle()
    for path in user.data.glob("indexes/*/*/*.term"):
        path.write_bytes(b"")
    assert found(user, "refund") == ["refund.py"]
    user.settle()
    shutil.rmtree(user.data / "indexes")
    assert found(user, "refund") == ["refund.py"]
    assert target(user)["state"] == "ready"


def test_an_index_made_by_another_analyser_is_rebuilt(user, app, local, monkeypatch):
    user.repository({"refund.py": REFUND})
    monkeypatch.setattr(store, "FORMAT", "an earlier one")
    monkeypatch.setattr("foreword.code.disk.files.decode", lambda data: function("charge"))
    app.targets.snapshots(local(), math.inf)
    assert found(user, "refund_amount") == ["refund.py"]
    assert found(user, "charge") == []


def test_the_least_recently_used_index_is_unloaded_and_a_vanished_one_removed(
    user, app, local, monkeypatch
):
    monkeypatch.setattr(trees, "MAX_LOADED", 2)
    roots = []
    for name in "abc":
        roots.append(user.repository({"refund.py": REFUND}, name=name))
        app.targets.snapshots(local(), math.inf)
    loaded = app.trees
    assert [bool(loaded.loaded(root)) for root in roots] == [False, True, True]

    shutil.rmtree(roots[0])
    shutil.rmtree(roots[1])
    app.maintain()
    assert len(list(user.data.glob("indexes/*"))) == loaded.count() == 1


def test_an_idle_index_is_unloaded_and_stays_on_the_disk(user, app, local):
    user.repository({"refund.py": REFUND})
    user.configure(idleSeconds=1)
    request = local()
    app.targets.snapshots(request, math.inf)
    wait_for(lambda: app.maintain() or not app.trees.count())
    [target] = app.targets.configured(request)
    found = report.of(app.log, app.scheduler, app.trees, app.ranking_sources, request, target)
    assert found.state == "ready"


@pytest.mark.parametrize("is_stored", [True, False])
@pytest.mark.parametrize("has_scratch", [True, False])
def test_search_in_a_sandbox_is_current_and_writes_nothing(
    user, app, local, monkeypatch, is_stored, has_scratch
):
    def state():
        return {path: path.stat().st_mtime_ns for path in user.home.rglob("*")}

    root = user.repository({"refund.py": REFUND, "gone.py": REFUND})
    if is_stored:
        app.targets.snapshots(local(), math.inf)
    if not has_scratch:
        monkeypatch.setattr(tempfile, "tempdir", str(user.folder / "missing"))
        monkeypatch.setattr(folder, "SHARED_MEMORY", str(user.folder / "missing"))
    (root / "gone.py").rename(root / "new.py")
    before = state()
    results = link.Caller(root).run_here(operations.CODE_SEARCH, "refund")
    assert sorted(result["file_path"] for result in results) == ["new.py", "refund.py"]
    assert state() == before


def test_a_sandbox_with_no_temporary_folder_still_uses_the_stored_index(
    user, app, local, monkeypatch
):
    root = user.repository({"refund.py": REFUND})
    app.targets.snapshots(local(), math.inf)
    monkeypatch.setattr(tempfile, "tempdir", str(user.folder / "missing"))
    monkeypatch.setattr(folder, "SHARED_MEMORY", str(user.folder))
    monkeypatch.delattr(build, "write")
    [result] = link.Caller(root).run_here(operations.CODE_SEARCH, "refund")
    assert result["file_path"] == "refund.py"


def test_a_session_start_builds_the_index_unless_that_is_switched_off(user):
    user.repository({"refund.py": REFUND})
    user.configure(bootstrapEnabled=False)
    user.event("SessionStart", source="startup")
    assert user.settle()["code"]["targets"][0]["state"] == "absent"
    user.configure(bootstrapEnabled=True)
    user.event("SessionStart", source="startup")
    wait_for(lambda: target(user)["state"] == "ready")
    assert user.git("status", "--porcelain", "--ignored") == ""
