"""Rewinds and commands, as the real hosts write them."""

import json

import pytest
from support.clis import ClaudeCode, OpenCode
from support.mock_model import MockModel
from support.sessions import messages

pytestmark = pytest.mark.hosts


@pytest.fixture
def model():
    yield (model := MockModel())
    model.close()


def test_claude_code_goes_on_from_an_earlier_answer(user, model):
    user.repository()
    cli = ClaudeCode(user, model)
    user.run("install", cli.name)
    cli.say("Tidy the schema.")
    (path,) = user.home.glob(".claude/projects/*/*.jsonl")
    records = map(json.loads, path.read_text().splitlines())
    answer = [record["uuid"] for record in records if record["type"] == "assistant"][-1]
    cli.say("Always drop archived_orders first.")
    cli.run("-p", "--resume", cli.session, "--resume-session-at", answer, stdin="Add an index.")
    cli.compact()
    user.settle()
    assert "archived_orders" not in cli.say("What is left?")
    assert messages(user, cli.session, "user")[:2] == [
        ("user", "Tidy the schema."),
        ("user", "Add an index."),
    ]


def test_opencode_expands_a_skill(user, model):
    skill = "---\nname: release\ndescription: Release\n---\nAlways tag first.\n"
    user.repository({".opencode/skills/release/SKILL.md": skill})
    cli = OpenCode(user, model)
    for session in ("imported", "/release live"):
        output = cli.run("run", "--format", "json", "--command", "release", session.split()[-1])
        assert "Always tag first." in json.dumps(model.requests[-1])
        user.run("install", cli.name)
        user.run("import")
        name = json.loads(output.splitlines()[0])["sessionID"]
        assert messages(user, name, "user") == [("user", session)]
    user.settle()
    assert user.json("memory", "list")["results"] == []


def test_opencodes_commands_are_imported_as_they_were_typed(user, model):
    user.repository({".opencode/command/ship.md": "Ship $1. Always sign the release tag."})
    cli = OpenCode(user, model)
    for command in "ship", "init":
        output = cli.run("run", "--format", "json", "--command", command, "v2")
        user.run("import")
        name = json.loads(output.splitlines()[0])["sessionID"]
        assert messages(user, name, "user") == [("user", f"/{command} v2")]
