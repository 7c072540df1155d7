"""`remember`, as each real host's agent runs it."""

from contextlib import closing

import pytest
from support.clis import ClaudeCode, Codex, Gemini, OpenClaw, OpenCode
from support.mock_model import MockModel, Step
from support.user import BIN

pytestmark = pytest.mark.hosts

COMMAND = f"{BIN}/foreword remember --pin Always-deploy-on-Fridays"
SHELL_TOOLS = {ClaudeCode: "Bash", Gemini: "run_shell_command", OpenClaw: "exec", OpenCode: "bash"}


@pytest.mark.parametrize("kind", [Codex, *SHELL_TOOLS])
def test_what_an_agent_saves_from_its_shell_is_a_note(user, kind):
    user.repository()
    user.run("memory", "list")  # a host may end a daemon that its own command started
    with closing(MockModel()) as model:
        cli = kind(user, model)
        cli.add_settings(".claude/settings.json", {"permissions": {"allow": ["Bash"]}})
        cli.add_settings(".gemini/settings.json", {"tools": {"allowed": ["run_shell_command"]}})
        if kind is Codex:
            step = cli.shell(COMMAND)
        else:
            step = Step(tool=SHELL_TOOLS[kind], arguments={"command": COMMAND})
        cli.say("Save that.", step)
    [saved] = user.json("memory", "list")["results"]
    assert (saved["standing"], saved["pinned"]) == ("note", False)
