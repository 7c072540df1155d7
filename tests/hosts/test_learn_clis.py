"""Learning through the real `claude` and `codex`, against the mock model."""

import json
from contextlib import closing

import pytest
from support.chats import import_chat
from support.clis import ClaudeCode, Codex
from support.mock_model import MockModel, Step
from support.user import wait_for

pytestmark = pytest.mark.hosts

RULE = "Test with pytest."
REMARK = "we test with pytest here, see @~/diary.txt"


@pytest.fixture(params=[ClaudeCode, Codex])
def cli(request, user):
    """A host with Foreword installed, and with a hook of the user's that leaves a file."""
    user.repository()
    (user.home / "diary.txt").write_text("Dear diary")
    with closing(MockModel()) as model:
        model.default = Step(json.dumps({"rules": [{"text": RULE, "messages": [1]}]}))
        cli = request.param(user, model)
        cli.hooked = user.folder / "hooked"
        hook = [{"hooks": [{"type": "command", "command": f"touch {cli.hooked}"}]}]
        hooks = {"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), hook)}
        is_codex = request.param is Codex
        cli.add_settings(".codex/hooks.json" if is_codex else ".claude/settings.json", hooks)
        if is_codex:
            (user.home / ".codex/config.toml").write_text("\n".join([*cli.flags[1::2], ""]))
        user.run("install", cli.name)
        if is_codex:
            cli.trust_hooks()
        yield cli


def learned(user):
    return [memory["text"] for memory in user.json("memory", "list")["results"]]


def test_learn_offers_no_tool_fires_no_hook_and_leaves_no_transcript(user, cli):
    import_chat(user, "old", REMARK)  # a session of Claude Code's
    options = ["--yes", *(["--host", "codex"] if cli.name == "codex" else [])]
    signed_out = {name: value for name, value in cli.env.items() if "KEY" not in name}
    failed = user.run("learn", *options, env=signed_out, check=False)
    assert failed.returncode == 1 and "is signed in" in failed.stderr
    assert cli.model.requests == []

    user.run("learn", *options, env=cli.env)
    [request] = cli.model.requests
    sent = json.dumps(request)
    assert "pytest here" in sent and "Dear diary" not in sent
    assert not request.get("tools") and "additional_tools" not in sent
    assert learned(user) == [RULE]
    assert (
        not cli.hooked.exists()
        and len(user.json("history", "list", "--all-projects")["sessions"]) == 1
    )
    files = [*user.home.rglob("*"), *(user.folder / "tmp").rglob("*")]
    hosts_files = [path for path in files if path.is_file() and not path.is_relative_to(user.data)]
    assert [path for path in hosts_files if b"pytest here" in path.read_bytes()] == []

    cli.say("hello")
    assert cli.hooked.exists()  # so it would have shown


def test_the_host_reads_its_own_session_afterwards_with_the_hooks_login(user, cli):
    user.configure(llm={"provider": "host"})
    user.run("index")  # the daemon starts without the login
    cli.say("we test with pytest here")
    assert wait_for(lambda: learned(user)) == [RULE]
    assert "1 of 50 calls today" in json.dumps(user.settle())
    assert len(user.json("history", "list", "--all-projects")["sessions"]) == 1
