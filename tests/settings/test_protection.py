"""Settings that keep something private, or keep it from being deleted, hold everywhere."""

import json
import os
import shutil
from operator import attrgetter

import pytest
from support.chats import days_ago, import_chat
from support.sessions import listed

from foreword.code.disk import scope
from foreword.core.workspace import work_tree

ALL_ON = {
    "remote": {"enabled": True},
    "llm": {"provider": "openai"},
    "retentionDays": 30,
}


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        *(({"capture": bad}, "capture") for bad in ("off", None, [], 2)),
        ({"enabled": "no"}, "enabled"),
        ({"memoryRecall": "never"}, "memory_recall"),
        ({"remote": False}, "remote.enabled"),
        ({"remote": {"enable": False}}, "remote.enabled"),
        ({"beads": "off"}, "beads.enabled"),
        ({"llm": {"provider": "off"}}, "llm.provider"),
        ({"llm": {"baseUrl": "http://127.0.0.1:1"}}, "llm.provider"),
        ({"retentionDays": "never"}, "retention_days"),
        ({"retention_days": 0}, "retention_days"),
        ({"Recording": False}, "recording"),
        ({"captur": False}, "capture"),
        ({"redactPattern": ["ACME"]}, "recording"),
        ({"blockedPaths": {"a": True}}, "code_recall"),
    ],
)
def test_a_bad_or_misspelt_setting_is_named_and_off_in_its_project_alone(user, local, entry, name):
    user.configure(**ALL_ON, projects={str(user.repository()): entry})
    assert attrgetter(name)(local().settings) in (False, "none")
    assert next(iter(entry)) in local().settings_problems[0]
    user.repository(name="other")
    assert attrgetter(name)(local().settings) not in (False, "none")


@pytest.mark.parametrize(
    "text",
    [
        '{"project": {"~/a": {"recording": false}}}',
        '{"projects": {"~/a": {"recording": false}}, "projects": {}}',
        '{"projects": {"~/a": false}, "retentionDays": 1}',
    ],
)
def test_entries_that_cannot_be_read_stop_recording_and_deleting(user, local, text):
    (user.data / "config.json").write_text(text)
    assert (local().settings.recording, local().settings.retention_days) == (False, 0)


@pytest.mark.parametrize("where", ["entry", "file"])
def test_recording_is_off_in_the_whole_repository(user, local, where):
    library = user.repository({"lib.py": ""}, name="library")
    main = user.repository({"src/a.py": ""}, name="client")
    submodule = ("-c", "protocol.file.allow=always", "submodule")
    user.git(*submodule, "add", "-q", library, "lib")
    user.git("commit", "-qm", "Add the library")
    user.git("worktree", "add", "-q", outside := user.folder / "trees/fix")
    user.git("-C", outside, *submodule, "update", "-q", "--init")
    user.git("-C", "lib", "worktree", "add", "-q", of_library := user.folder / "trees/lib")
    entries = {str(user.folder / "trees"): {"recording": True}}
    if where == "entry":
        entries[str(main)] = {"recording": False}
    else:
        user.write({".foreword.json": '{"recording": false}'})
    user.configure(projects=entries)
    for user.cwd in (main / "src", main / "lib", outside / "src", outside / "lib", of_library):
        assert not local().settings.recording, user.cwd
    user.cwd = library
    assert local().settings.recording


def test_a_worktree_follows_its_repository_where_that_is_switched_on_or_blocked(user, local):
    main = user.repository({"private/a.py": "", "src/b.py": ""})
    user.git("worktree", "add", "-q", tree := user.folder / "fix")
    entries = {user.folder: False, main: True, main / "private": False}
    user.configure(
        projects={str(folder): {"enabled": is_on} for folder, is_on in entries.items()},
        blockedPaths=[str(main / "private")],
    )
    for user.cwd, is_on in [(tree / "private", False), (main / "private", False), (tree, True)]:
        assert local().settings.enabled == is_on
    assert str(tree / "private") in scope.blocked(local())
    assert work_tree(str(main), str(tree / "src"), user.home) == str(tree)
    assert work_tree(str(main), str(main / "src"), user.home) == str(main)


def test_patterns_and_folders_as_users_write_them(user, local):
    user.repository(name="home/a")
    entries = {"$HOME/a": {"redactPatterns": "[A-Z]{2,3}#[0-9]+, ZED"}, "$WORK/b": {}, "~/typo": {}}
    user.configure(redactPatterns="ACME-[0-9]{6,8}", projects=entries, blockedPaths=["~/c/*"])
    assert local().settings.redact_patterns == ("ACME-[0-9]{6,8}", "[A-Z]{2,3}#[0-9]+", "ZED")
    named = user.run("doctor", check=False).stdout
    assert all(text in named for text in ("$WORK/b", "~/c/*", "typo, which does not exist"))


def test_a_disk_that_ignores_letter_case(user, local, monkeypatch):
    root = user.repository({"private/a.py": ""}, name="home/client")
    home = str(user.home)

    def ignoring_case(call):
        def folded(path, **options):
            if str(path).startswith(f"{home}/"):
                path = home + str(path).removeprefix(home).lower()
            return call(path, **options)

        return folded

    monkeypatch.setattr(os, "stat", ignoring_case(os.stat))
    monkeypatch.setattr(os, "lstat", ignoring_case(os.lstat))
    user.configure(projects={"~/Client": {"recording": False}}, blockedPaths=["~/CLIENT/Private"])
    for name in ("client", "cLient"):
        user.cwd = user.home / name
        assert not local().settings.recording
        assert local().workspace.root == root
        assert str(root / "private") in scope.blocked(local())


@pytest.mark.parametrize(("everywhere", "in_entry"), [(0, 30), (30, 0)])
def test_retention_is_each_projects_own(user, everywhere, in_entry):
    special = user.repository(name="special")
    import_chat(user, "special", "The stork left.", start=days_ago(40))
    user.git("worktree", "add", "-q", tree := user.folder / "fix")
    user.cwd = tree
    import_chat(user, "special-fix", "The stork is ill.", start=days_ago(40))
    shutil.rmtree(tree)
    usual = user.repository(name="usual")
    import_chat(user, "usual", "The heron left.", start=days_ago(40))
    user.configure(retentionDays=everywhere, projects={str(special): {"retentionDays": in_entry}})
    for user.cwd in (special, usual):
        user.event("SessionStart", user.cwd.name + "-new", source="startup")
        user.settle()
    old = {name for name in listed(user, "--all-projects") if not name.endswith("-new")}
    assert old == ({"usual"} if in_entry else {"special", "special-fix"})


def test_a_git_that_fails_at_everything(user):
    files = {".gitignore": "keys.py\n", "pay.py": "def refund(): ...\n", "keys.py": "refund = 1\n"}
    beads = {".beads/metadata.json": json.dumps({"dolt_server_host": "db.invalid"})}
    user.repository(files | beads, remote="https://example.com/team/api")
    for name, script in {"git": "exit 1", "bd": f"touch {user.folder}/bd-ran"}.items():
        (stub := user.folder / "bin" / name).parent.mkdir(exist_ok=True)
        stub.write_text(f"#!/bin/sh\n{script}\n")
        stub.chmod(0o755)
    user.env["PATH"] = f"{stub.parent}:{user.env['PATH']}"
    user.event("SessionStart", source="startup")
    user.settle()
    found = user.run("search", "refund").stdout
    assert "pay.py" in found
    assert "keys.py" not in found
    assert [p["key"] for p in user.json("project", "list")["projects"]] == ["example.com/team/api"]
    assert "git does not work" in user.run("status").stdout
    report = user.run("doctor", check=False).stdout
    assert "git does not work" in report
    assert "names a Dolt host" in report
    assert not (user.folder / "bd-ran").exists()
