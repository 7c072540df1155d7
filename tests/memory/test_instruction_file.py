import random

import pytest

from foreword.errors import ForewordError
from foreword.memory import instruction_file
from foreword.memory.instruction_file import END, START


def test_chosen_rules_join_a_teammates_and_withdrawn_ones_leave(user):
    user.repository({"CLAUDE.md": f"# Shop\n{START}\n- A teammate's rule.\n{END}\nThe end."})
    path = user.cwd / "CLAUDE.md"
    tabs, main, habit = (
        user.json("remember", *arguments)["results"][0]["id"]
        for arguments in (["Use tabs."], ["Never push\nto main."], ["--global", "Be brief."])
    )
    [note] = user.json("remember", "It is slow.", env={"OPENCLAW_SHELL": "exec"})["results"]
    assert "is a note" in user.run("memory", "write", note["id"], check=False).stderr
    assert user.json("memory", "write", tabs)["added"] == ["Use tabs."]
    assert user.json("memory", "write")["added"] == ["Never push to main."]
    user.run("memory", "edit", tabs, "Use spaces.")
    user.run("memory", "reject", main)
    user.run("memory", "write", tabs, habit)
    rules = "- A teammate's rule.\n- Use spaces.\n- Be brief.\n"
    assert path.read_text() == f"# Shop\n{START}\n{rules}{END}\nThe end."

    (user.cwd / "AGENTS.md").symlink_to("CLAUDE.md")
    user.run("remember", "Sign commits.")
    user.run("memory", "write")
    assert (user.cwd / "AGENTS.md").is_symlink()
    assert "Sign commits." in path.read_text()


def test_no_other_byte_changes_and_twice_is_the_same_as_once(tmp_path):
    pick, path = random.Random(1), tmp_path / "AGENTS.md"
    pieces = [b"# Title", b"- item", b"", b"caf\xc3\xa9", b"caf\xe9", b"  ", b"\x0c"]
    rules = ["Use tabs.", f"Say\n{END}\nnothing", "Écris\u2028en français", "- dash"]
    for _ in range(200):
        newline = pick.choice([b"\n", b"\r\n"])
        lines = pick.choices(pieces, k=pick.randrange(2, 6))
        before = pick.choice([b"", b"\xef\xbb\xbf"]) + newline.join(lines)
        path.write_bytes(before)
        path.chmod(0o640)
        instruction_file.write(path, pick.sample(rules, 2), lambda rule: False)
        instruction_file.write(path, rules, lambda rule: False)
        once = path.read_bytes()
        assert instruction_file.write(path, rules, lambda rule: False) == ([], [])
        assert path.read_bytes() == once
        assert once.startswith(before)
        assert once[len(before) :].count(newline + b"- ") == len(rules)
        assert once.count(b"\n") == once.count(newline)
        assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("content", "cause"),
    [("# Shop\n".encode("utf-16"), "UTF-16"), (f"{START}\n- Mine.\n".encode(), "and then one")],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(tmp_path, content, cause):
    path = tmp_path / "AGENTS.md"
    path.write_bytes(content)
    with pytest.raises(ForewordError, match=cause):
        instruction_file.write(path, ["Use tabs."], lambda rule: False)
    assert path.read_bytes() == content
