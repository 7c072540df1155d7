"""OpenCode keeps only what a command expands to, which the user did not type."""

import json

import pytest
from support import payloads
from support.payloads import add_opencode_messages, events_of
from support.sessions import messages

from foreword.core.events import Kind

RULE = "From now on, always sign the release tag."


def typed(text, folder, **part):
    payload = payloads.prompt("opencode", text, folder)
    payload["output"]["parts"][0] |= part
    events = events_of("opencode", payload, env={"HOME": str(folder / "home")})
    return [event.text for event in events if event.kind is Kind.PROMPT]


@pytest.mark.parametrize(
    ("template", "text", "expected"),
    [
        (RULE, RULE, "/git/ship"),
        (f"---\ndescription: Ship\n---\n\n{RULE}\n", f"{RULE}\n\nversion 2", "/git/ship version 2"),
        (f"Ship $ARGUMENTS.\n{RULE} $ARGUMENTS", f"Ship v2.\n{RULE} v2", "/git/ship v2"),
        (f"$ARGUMENTS\n\n{RULE}", RULE, "/git/ship"),
        (f"Ship $1 $2 after !`git log`. {RULE}", f"Ship a b after c. {RULE}", "/git/ship a b"),
        (f"{RULE}\n!`git status`", f"{RULE}\nOn branch main", "/git/ship"),
        (RULE, f"{RULE} And the commit.", None),
        (f"Ship $1. {RULE}", "Ship it. Never on a Friday.", None),
        ("Fix $ARGUMENTS", "Fix the tests.", None),
    ],
)
def test_a_text_is_matched_against_the_templates(tmp_path, template, text, expected):
    path = tmp_path / ".opencode/commands/git/ship.md"
    path.parent.mkdir(parents=True)
    path.write_text(template)
    assert typed(text, tmp_path / "web") == [expected or text]


@pytest.mark.parametrize("name", ["opencode.json", "home/.config/opencode/opencode.jsonc"])
def test_a_command_in_the_settings(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'// mine\n{{"command": {{"ship": {json.dumps({"template": RULE})},}}}}')
    assert typed(RULE, tmp_path) == ["/ship"]
    path.write_text('{"template"')
    assert typed(RULE, tmp_path) == [RULE]


def test_a_scheduled_prompt_is_the_agents(tmp_path):
    assert typed(RULE, tmp_path, metadata={"schedule": {"id": "1"}}) == []
    assert typed(RULE, tmp_path, metadata={"editor": "zed"}) == [RULE]


def test_import_corrects_a_command_that_was_taken_for_a_rule(user):
    user.repository()
    path = user.folder / "opencode.db"
    add_opencode_messages(path, "s1", [({"role": "user"}, [{"type": "text", "text": RULE}])])
    user.run("import", path)
    user.settle()
    assert messages(user, "s1", "user") == [("user", RULE)]

    (commands := user.home / ".config/opencode/command").mkdir(parents=True)
    (commands / "ship.md").write_text(RULE)
    user.run("import", path.rename(user.folder / "copy.db"))
    user.settle()
    assert messages(user, "s1", "user") == [("user", "/ship")]
    assert user.json("memory", "list")["results"] == []
