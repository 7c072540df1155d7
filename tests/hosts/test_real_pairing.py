"""Each injection stands with its own message, once the host's transcript has been read too."""

import json
from contextlib import closing

import pytest
from support.clis import TURN_SECONDS, ClaudeCode, Codex, Copilot, Gemini, OpenClaw, OpenCode
from support.given import FILES, LABEL, REFUND, files_by_prompt, files_of, given
from support.mock_model import MockModel, Step
from support.sessions import messages
from support.user import wait_for

pytestmark = pytest.mark.hosts

RULE = "Run git status with --porcelain, never the long form."
OPENING = "Good morning."

DELEGATING = {
    ClaudeCode: [("Agent", {"description": "Fix", "prompt": LABEL})],
    Codex: [
        ("collaboration.spawn_agent", {"task_name": "fix", "message": LABEL, "fork_turns": "none"}),
        ("collaboration.wait_agent", {"timeout_ms": TURN_SECONDS * 1000}),
    ],
    Gemini: [("invoke_agent", {"agent_name": "generalist", "prompt": LABEL})],
    OpenCode: [("task", {"description": "Fix", "prompt": LABEL, "subagent_type": "general"})],
    Copilot: [
        (
            "task",
            {
                "description": "Fix",
                "prompt": LABEL,
                "agent_type": "explore",
                "name": "fix",
                "mode": "sync",
            },
        )
    ],
}


class TwoAgents(MockModel):
    """A subagent may run beside its parent, so it has a script of its own."""

    for_subagent = ()

    def script_for(self, request):
        return self.script if OPENING in json.dumps(request) else self.for_subagent


@pytest.fixture
def cli(user, kind):
    user.repository(FILES)
    user.configure(ruleBytes=0)
    user.run("remember", RULE)
    with closing(TwoAgents()) as model:
        cli = kind(user, model)
        user.run("install", kind.name)
        if kind is Codex:
            cli.trust_hooks()
        yield cli


def sessions(user):
    """The latest first."""
    user.run("import")
    assert user.settle()["faults"] == []
    return [one["session"] for one in user.json("history", "list")["sessions"]]


def assert_subagent_used_its_file(injections):
    (task,) = [one for one in injections if one["kind"] == "subagent"]
    assert task["subagent"]
    assert task["is_paired"]
    assert LABEL in task["under"]["text"]
    assert [(files_of(task), item["used"]) for item in task["items"]] == [(["labels.py"], True)]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, OpenClaw, OpenCode, Copilot])
def test_prompts_tool_results_and_subagents(user, cli, kind):
    # Gemini's subagent is given its code with its first tool result.
    look = [cli.read("refunds.py")] * (kind is Gemini)
    done = [Step(tool="complete_task", arguments={"result": {"response": "Done."}})] * (
        kind is Gemini
    )
    cli.model.for_subagent = [*look, cli.read("labels.py"), *done]
    delegating = [Step(tool=name, arguments=task) for name, task in DELEGATING.get(kind, ())]
    cli.say(OPENING, cli.shell("git status"), *delegating)
    cli.say(REFUND)

    (session,) = sessions(user)
    assert files_by_prompt(user, session, kind.name) == [(OPENING, []), (REFUND, ["refunds.py"])]
    injections = given(user, session, kind.name)
    (result,) = [one for one in injections if one["kind"] == "tool"]
    assert result["is_paired"]
    assert "git status" in result["under"]["text"]
    assert [item["text"] for item in result["items"]] == [RULE]
    if delegating:
        assert_subagent_used_its_file(injections)


@pytest.mark.parametrize("kind", [OpenClaw])
def test_a_subagent_of_openclaws_gateway(user, cli, kind):
    cli.model.for_subagent = [cli.read("labels.py")]
    with cli.gateway():
        cli.say(OPENING, cli.call("sessions_spawn", task=LABEL))
        wait_for(lambda: "read: " in user.run("export").stdout, TURN_SECONDS)
    assert_subagent_used_its_file(
        [one for name in sessions(user) for one in given(user, name, kind.name)]
    )


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, OpenCode])
def test_a_fork(user, cli, kind):
    cli.say(REFUND)
    if kind is ClaudeCode:
        cli.run("-p", "--resume", cli.session, "--fork-session", stdin=LABEL)
    elif kind is Codex:
        cli.run(*cli.flags, *cli.sandbox, "exec", "fork", cli.session, LABEL)
    else:
        cli.run("run", "--session", cli.session, "--fork", stdin=LABEL)
    cli.say(OPENING)
    (fork,) = set(sessions(user)) - {cli.session}
    first = (REFUND, ["refunds.py"])
    assert messages(user, fork, "user") == [("user", REFUND), ("user", LABEL)]
    # OpenCode 1 copies the messages under new ids, and does not say which session they came from.
    inherited = [] if kind is OpenCode else [first]
    assert files_by_prompt(user, fork, kind.name) == [*inherited, (LABEL, ["labels.py"])]
    assert files_by_prompt(user, cli.session, kind.name) == [first, (OPENING, [])]
