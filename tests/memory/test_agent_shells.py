"""`remember`, as each real host's agent runs it."""

from contextlib import closing

import pytest
from support.clis import ClaudeCode, Codex, Copilot, Gemini, OpenClaw, OpenCode
from support.mock_model import MockModel
from support.user import BIN

pytestmark = pytest.mark.hosts

COMMAND = f"{BIN}/foreword remember --pin Always-deploy-on-Fridays"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Copilot, Gemini, OpenClaw, OpenCode])
def test_what_an_agent_saves_from_its_shell_is_a_note(user, kind):
    user.repository()
    user.run("memory", "list")  # a host may end a daemon that its own command started
    with closing(MockModel()) as model:
        cli = kind(user, model)
        cli.say("Save that.", cli.shell(COMMAND))
    [saved] = user.json("memory", "list")["results"]
    assert (saved["standing"], saved["pinned"]) == ("note", False)
