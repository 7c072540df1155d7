import os
import random
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.clock import wait_until_settled

from foreword.code import targets
from foreword.code.disk import files, listing
from foreword.code.disk.ignores import Ignores
from foreword.code.disk.listing import Listing


@pytest.fixture
def listed(local):
    def make():
        request = local()
        root = request.workspace.root
        made = Listing(root, targets.rules_for(request, root))
        made.look_at([""])
        return made

    return make


@pytest.mark.parametrize("name", [".forewordignore", ".sembleignore", ".gitignore"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ignore_file_as_windows_saves_it_outside_git(user, listed, name, encoding):
    user.cwd = user.folder / "plain"
    rules = "données/\r\n\r\n# a note\r\n!\r\n[\r\nbad\\\r\n*.gen.py  \r\n!keep.gen.py\r\n/top.py"
    sources = ["données/a.py", "a.gen.py", "keep.gen.py", "top.py", "deep/top.py"]
    user.write({f"sub/{name}": rules.encode(encoding), "a.gen.py": ""})
    user.write({f"sub/{path}": "" for path in sources})
    assert set(listed().stamps) == {"a.gen.py", "sub/keep.gen.py", "sub/deep/top.py"}


def test_all_of_gits_rules_count_and_a_tracked_file_is_never_ignored(user, listed):
    user.repository({"made/tracked.py": ""})
    user.write(
        {
            ".gitignore": "made/\n*.log\n",
            ".git/info/exclude": "mine.py\n",
            "../home/.config/git/ignore": "global.py\n",
            **dict.fromkeys(["made/other.py", "mine.py", "global.py", "new.py", "logs/a.log"], ""),
        }
    )
    made = listed()
    assert set(made.stamps) == {"made/tracked.py", "new.py"}
    assert "logs" in made.folders  # its next file may be source


@pytest.mark.parametrize("new", ["a", "a/b", "a/b/c"])
def test_a_new_folder_that_holds_only_ignored_files(user, listed, new):
    root = user.repository({".gitignore": "*.gen.py\n"})
    (root / new).parent.mkdir(parents=True, exist_ok=True)
    followed = listed()
    user.write({"a/b/c/x.gen.py": ""})
    followed.look_at([new])
    assert followed.stamps == {}
    assert "a/b/c" in followed.folders


def test_an_ignored_folder_is_never_entered(user, listed, monkeypatch):
    user.repository({".gitignore": "out/\n", ".forewordignore": "old\n", "src/a.py": ""})
    user.write({"out/x/a.py": "", "old/x/a.py": "", "node_modules/x/a.js": ""})
    entered, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: entered.append(path) or scandir(path))
    listed()
    assert entered == [str(user.cwd), f"{user.cwd}/src"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows no such name")
def test_a_name_that_is_not_utf8_is_skipped(user, listed):
    user.repository({"a.py": "", "caf\udce9.py": "", "caf\udce9/b.py": ""})
    user.write({".forewordignore": "*.tmp\n"})
    made = listed()
    assert set(made.stamps) == {"a.py"}
    assert set(made.skipped.values()) == {"name is not UTF-8"}


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_FILES", 3), ("MAX_BYTES", 30), ("MAX_FOLDERS", 3), ("MAX_SECONDS", 0)],
)
def test_a_walk_stops_at_each_limit_and_says_so(user, listed, monkeypatch, limit, value):
    user.repository({f"part{number}/a.py": "x = 123456" for number in range(9)})
    monkeypatch.setattr(listing, limit, value)
    made = listed()
    assert made.limit
    assert len(made.stamps) <= 3


@pytest.mark.parametrize("seed", range(3))
def test_following_changes_gives_the_same_listing_as_a_fresh_walk(user, listed, seed):
    root, chance = user.repository(), random.Random(seed)
    followed = listed()
    for _ in range(40):
        folder = chance.choice(["", "a/", "a/b/", "c/"])
        name = chance.choice(["x.py", "y.py", "b", ".gitignore", ".forewordignore"])
        path = root / folder / name
        # A watch hears only of the topmost folder that is new.
        heard = next((p for p in reversed(path.parents) if not p.exists()), path)
        if path.is_dir():
            shutil.rmtree(path)
        elif path.exists() and chance.random() < 0.5:
            path.unlink()
        elif name != "b":
            user.write({folder + name: chance.choice(["x.py\n", "b/\n", "/y.py\n", "*.py\n"])})
        followed.look_at([str(heard.relative_to(root))])
        assert followed.stamps == listed().stamps


@given(st.text("ab/*?[]!^-\\ #\né\0", max_size=30))
def test_no_line_of_an_ignore_file_spoils_the_others(patterns):
    assert Ignores().adding("/top", f"{patterns}\n\nsecret.py").match("/top/a/secret.py")


def test_an_ignore_file_too_long_for_one_automaton():
    patterns = "\n".join(f"**/part{number}/*/made*.py" for number in range(5000))
    rules = Ignores().adding("/top", f"{patterns}\n!made_by_hand.py")
    assert rules.match("/top/part3/a/made.py")
    assert not rules.match("/top/part3/a/made_by_hand.py")


@given(st.binary())
def test_any_bytes_decode_to_valid_text(data):
    for mark in b"", b"\xff\xfe", b"\xef\xbb\xbf":
        text = files.decode(mark + data)
        assert text.encode().decode() == text


def test_a_stray_byte_does_not_turn_utf8_into_latin1():
    assert files.decode("# 退款 é".encode() + b"\xff\n") == "# 退款 éÿ\n"


@pytest.mark.parametrize(
    ("first_line", "reason"),
    [
        ("// Code generated by stringer; DO NOT EDIT.", "generated"),
        ("# Generated by the protocol buffer compiler.  DO NOT EDIT!", "generated"),
        ("# Generated with make schema.\n# DO NOT EDIT", "generated"),
        (" * @generated", "generated"),
        ("/* This file was automatically generated */", "generated"),
        ('"""Cleans up files generated by the build."""', ""),
        ('HEADER = "// Code generated by us. DO NOT EDIT."', ""),
    ],
)
def test_a_generator_is_not_taken_for_its_output(first_line, reason):
    assert files.why_not_source("a.py", f"{first_line}\nx = 1\n") == reason


def state_of(made):
    wait_until_settled(made.root)
    return made.save(), {path: files.File(stamp, b"") for path, stamp in made.stamps.items()}


@pytest.mark.parametrize("seed", range(3))
def test_a_resumed_listing_is_the_same_as_a_fresh_walk(user, listed, seed):
    root, chance = user.repository({"a/b/x.py": ""}), random.Random(seed)
    followed = listed()
    for _ in range(40):
        saved = state_of(followed)
        for _ in range(chance.randrange(3)):
            folder = chance.choice(["", "a/", "a/b/", "c/"])
            name = chance.choice(["x.py", "y.py", "b", ".gitignore", ".forewordignore"])
            path = root / chance.choice([folder + name] * 9 + [".git/info/exclude"])
            if path.is_dir():
                shutil.rmtree(path)
            elif path.exists() and chance.random() < 0.5:
                path.unlink()
            elif name != "b":
                user.write({path: chance.choice(["x.py\n", "b/\n", "/y.py\n", "*.py\n"])})
        followed = Listing(followed.root, followed.rules)
        followed.look_at(followed.resume(*saved))
        assert followed.stamps == listed().stamps


def test_a_resumed_listing_names_only_what_changed_unless_the_settings_did(user, listed):
    root = user.repository({"a/x.py": "", "a/y.py": "", "b/x.py": "", ".gitignore": "*.log"})
    saved, rules = state_of(listed()), listed().rules
    user.write({"a/x.py": "x = 1", "b/new.py": "", "b/run.log": "", "a/y.py.swp": ""})
    assert Listing(root, rules).resume(*saved) == {"a/x.py", "b/new.py"}
    assert Listing(root, rules._replace(exclude_patterns=("b/",))).resume(*saved) == {""}


def test_a_sparse_checkout_lists_what_is_checked_out(user, listed):
    user.repository({"a/x.py": "", "b/x.py": "", "top.py": ""})
    user.git("sparse-checkout", "set", "--sparse-index", "a")
    user.write({".git/info/exclude": "y.py", "a/y.py": "", "a/z.py": ""})
    assert set(listed().stamps) == {"a/x.py", "a/z.py", "top.py"}


def test_a_new_ignored_file_whose_name_looks_like_a_glob(user, listed):
    user.repository({"i.py": "", "made/tracked.py": ""})
    user.write({".gitignore": "\\[i\\].py\nmade/\n"})
    followed = listed()
    user.write({"[i].py": ""})
    followed.look_at(["[i].py", "made"])
    assert set(followed.stamps) == {"i.py", "made/tracked.py"}


def test_ignore_files_still_count_where_git_fails(user, listed):
    user.repository({".gitignore": "made.py"})
    user.write({"a.py": "", "made.py": "", "mine.py": ""})
    user.write({".git/info/exclude": "mine.py", ".git/index": "damaged"})
    assert set(listed().stamps) == {"a.py"}


def test_an_ignored_file_that_is_made_during_the_walk_is_left_out(user, listed, monkeypatch):
    def scandir(path):
        if path.endswith("/src"):
            user.write({"src/a.gen.py": "", "src/out/b.py": "", "src/b.py": ""})
        return real(path)

    user.repository({".gitignore": "*.gen.py\nout/\n", "src/a.py": ""})
    real = os.scandir
    monkeypatch.setattr(os, "scandir", scandir)
    assert set(listed().stamps) == {"src/a.py", "src/b.py"}


def test_a_folder_that_cannot_be_read_costs_only_itself(user, listed, monkeypatch):
    def scandir(path):  # permissions would not stop root
        if path.endswith("/shut"):
            raise PermissionError(path)
        return real(path)

    user.repository({"shut/a.py": "", "then/a.py": ""})
    real = os.scandir
    monkeypatch.setattr(os, "scandir", scandir)
    made = listed()
    assert (set(made.stamps), made.skipped) == ({"then/a.py"}, {"shut": "unreadable"})
