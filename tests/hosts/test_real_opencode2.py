"""What the model is really sent by OpenCode 2, and what is read from its database."""

import json
import re
from pathlib import Path

import pytest
from support.clis import OpenCode
from support.given import files_by_prompt
from support.mock_model import MockModel, Step
from support.sessions import listed

pytestmark = pytest.mark.hosts

PROGRAMS = Path(__file__).parents[2] / ".tools/opencode2/node_modules/.bin"
FILES = {
    "billing/refunds.py": (
        "def issue_partial_refund(order, amount):\n"
        "    remaining_balance = order.total - order.refunded\n"
        "    return min(amount, remaining_balance)\n"
    ),
    "shipping/labels.py": "def print_label(parcel):\n    return parcel.street\n",
}
QUESTION = "How does issue_partial_refund in billing/refunds.py round partial refunds?"


class OpenCode2(OpenCode):
    program = str(PROGRAMS / "opencode")
    shell_tool = "shell"

    def __init__(self, user, model):
        assert PROGRAMS.is_dir(), "run .ci/install-opencode2"
        super().__init__(user, model)

    def run(self, command, *arguments, stdin=""):
        """Without `--standalone` it would start a service that outlives the test."""
        return super().run(command, "--standalone", *arguments, stdin=stdin)

    def read(self, path):
        return Step(tool="read", arguments={"path": str(self.user.cwd / path)})


@pytest.fixture
def model(user):
    user.repository(FILES, name="my shop")
    model = MockModel()
    yield model
    model.close()


def blocks(request, tag):
    return "".join(re.findall(f"<{tag}>(.*?)</{tag}>", request))


def history(user):
    user.run("import")
    assert user.settle()["faults"] == []
    (session,) = user.json("history", "list")["sessions"]
    return user.json("history", "show", "--", session["session"])["messages"]


def texts(messages, role):
    return [message["text"] for message in messages if message["role"] == role]


def test_code_rules_and_the_restored_block_reach_the_model(user, model):
    user.run("install", "opencode")
    user.run("remember", "Always round partial refunds down to the nearest 5 cents.")
    cli = OpenCode2(user, model)

    request = cli.say(QUESTION, cli.read("shipping/labels.py"), Step("It does not round."))
    assert "remaining_balance" in blocks(request, "relevant-code")
    assert "nearest 5 cents" in blocks(request, "relevant-memories")
    (sent,) = [message for message in model.requests[-1]["messages"] if QUESTION in str(message)]
    cli.say("Thank you.")
    assert sent in model.requests[-1]["messages"]  # unchanged, as the prompt cache needs

    summary = Step("## Objective\nRefunds.")
    request = cli.say("Go on.", cli.shell("true")._replace(tokens=199_000), summary)
    assert "shipping/labels.py" in blocks(request, "restored-context")
    assert "In the summary, keep" in json.dumps(model.requests)
    request = cli.say("What is left to do?")
    assert request.count("<restored-context>") == 1
    assert QUESTION in blocks(request, "restored-context")
    assert "nearest 5 cents" in blocks(request, "relevant-memories")

    messages = history(user)
    assert texts(messages, "user") == [QUESTION, "Thank you.", "Go on.", "What is left to do?"]
    assert texts(messages, "assistant").count("It does not round.") == 1
    assert sum("print_label" in json.dumps(m) for m in messages if m["role"] == "tool") == 1
    path = f"{PROGRAMS}:{user.env['PATH']}"
    assert "No faults." in user.run("doctor", env=cli.env | {"PATH": path}).stdout


def test_a_rule_comes_with_its_command_and_a_subagent_gets_code(user, model):
    user.run("install", "opencode")
    user.configure(ruleBytes=0)
    user.run("remember", "Run git status with --porcelain, never the long form.")
    cli = OpenCode2(user, model)
    task = {"description": "Look", "prompt": QUESTION, "agent": "general"}
    request = cli.say("Hello.", cli.shell("git status"), Step(tool="subagent", arguments=task))
    assert "--porcelain" not in json.dumps(model.requests[0])
    assert "--porcelain" in blocks(request, "relevant-memories")
    assert "remaining_balance" in blocks(json.dumps(model.requests), "relevant-code")
    messages = history(user)
    assert texts(messages, "user") == ["Hello."]
    assert "--porcelain" not in json.dumps(messages)


@pytest.mark.parametrize("first", [OpenCode, OpenCode2])
def test_import_reads_a_session_from_before_the_install_once(user, model, first):
    old = first(user, model)
    old.say(QUESTION, old.read("shipping/labels.py"), Step("It does not round."))
    cli = OpenCode2(user, model)
    cli.session, cli.is_new = old.session, False
    cli.say("Thank you.", Step("You are welcome."))

    messages = history(user)
    assert texts(messages, "user") == [QUESTION, "Thank you."]
    assert texts(messages, "assistant") == ["It does not round.", "You are welcome."]
    assert sum("print_label" in json.dumps(m) for m in messages if m["role"] == "tool") == 1


def test_a_fork_does_not_repeat_what_it_took_over(user, model):
    cli = OpenCode2(user, model)
    cli.say("The warehouse closes at noon.")
    cli.run("run", "--session", cli.session, "--fork", stdin="The warehouse opens at six.")
    user.run("import")
    assert user.settle()["faults"] == []
    stored = user.run("export").stdout
    assert (stored.count("closes at noon"), stored.count("opens at six")) == (1, 1)


def test_a_fork_shows_what_came_with_each_prompt(user, model):
    user.run("install", "opencode")
    cli = OpenCode2(user, model)
    cli.say(QUESTION)
    cli.run("run", "--session", cli.session, "--fork", stdin="Hello.")
    user.run("import")
    (fork,) = set(listed(user)) - {cli.session}
    expected = [(QUESTION, ["billing/refunds.py"]), ("Hello.", [])]
    assert files_by_prompt(user, fork, "opencode") == expected


def test_the_mcp_server_answers_and_its_result_is_not_recorded(user, model):
    user.run("install", "opencode")
    code = "return await tools.foreword.search_code({query: 'print_label'})"
    cli = OpenCode2(user, model)
    # The host does not hold a turn back until its MCP servers are up.
    log = user.home / ".local/share/opencode/log"
    wait = cli.shell(f"until grep -rq 'mcp [c]onnected' {log}; do sleep 0.1; done")
    request = cli.say("Hello.", wait, Step(tool="execute", arguments={"code": code}))
    assert "parcel.street" in request
    assert "parcel.street" not in json.dumps(history(user))


def test_commands_and_scheduled_prompts_are_not_the_users_words(user, model):
    rule = "From now on, always sign the release tag."
    user.write({".opencode/commands/ship.md": f"---\ndescription: Ship\n---\n{rule}\n"})
    user.run("install", "opencode")
    cli = OpenCode2(user, model)
    cli.say("Hello.")

    def post(route, **body):
        cli.run("api", "POST", f"/api/session/{cli.session}/{route}", "-d", json.dumps(body))

    names = ["ship", "init", "review"]
    for name in names:
        post("command", name=name, text="version 2")
    post("prompt", text="Never skip the build.", metadata={"schedule": {"id": "1"}})
    request = cli.say("Thank you.")
    assert rule in request
    assert "Never skip the build." in request
    typed = ["Hello.", *(f"/{name} version 2" for name in names), "Thank you."]
    assert texts(history(user), "user") == typed
    assert user.json("memory", "list")["results"] == []
