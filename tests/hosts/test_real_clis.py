"""What the model is really sent, by each host at its pinned version."""

import json
from contextlib import closing

import pytest
from support.clis import TURN_SECONDS, ClaudeCode, Codex, Copilot, Gemini, OpenClaw, OpenCode
from support.mock_model import MockModel, Step
from support.user import wait_for

pytestmark = pytest.mark.hosts

FILES = {
    "billing/refunds.py": (
        "def issue_partial_refund(order, amount):\n"
        "    remaining_balance = order.total - order.refunded\n"
        "    return min(amount, remaining_balance)\n"
    ),
    "shipping/labels.py": "def print_label(parcel):\n    return f'{parcel.street} {parcel.town}'\n",
    "accounts/login.py": "def check_password(user, attempt):\n    return user.verify(attempt)\n",
}
RULE = "From now on, always round partial refunds down to the nearest 5 cents."
QUESTION = "How does issue_partial_refund in billing/refunds.py round partial refunds?"


@pytest.fixture
def start(user):
    """Installs Foreword into a host, and starts a session of it."""
    user.repository(FILES, name="my shop")
    model, installed = MockModel(), set()

    def start(kind):
        cli = kind(user, model)
        if kind not in installed:
            installed.add(kind)
            user.run("install", kind.name)
            if kind is Codex:
                cli.trust_hooks()
        return cli

    yield start
    model.close()


def blocks(request, tag):
    """Gemini CLI escapes the angle brackets."""
    request = request.replace("&lt;", "<").replace("&gt;", ">")
    return [rest.partition(f"</{tag}>")[0] for rest in request.split(f"<{tag}>")[1:]]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, OpenClaw, OpenCode, Copilot])
def test_code_memory_and_restored_block_reach_the_model(user, start, kind):
    start(Codex if kind is ClaudeCode else ClaudeCode).say(RULE)
    user.settle()
    cli = start(kind)

    request = cli.say(QUESTION, cli.read("shipping/labels.py"), Step("It does not round."))
    assert "remaining_balance" in "".join(blocks(request, "relevant-code"))
    assert "nearest 5 cents" in "".join(blocks(request, "relevant-memories"))

    straight_after = cli.compact()
    request = cli.say("What is left to do?")
    (restored,) = blocks(request, "restored-context")
    assert "shipping/labels.py" in restored
    # These keep this prompt themselves, so it is not given twice.
    assert QUESTION in (request if kind in (Codex, OpenClaw, Copilot) else restored)
    if kind in (Codex, Gemini, OpenCode):  # these went on within the turn
        assert "shipping/labels.py" in blocks(straight_after, "restored-context")[-1]

    user.run("import")
    assert user.settle()["faults"] == []
    (found, *_) = user.json("history", "search", "It does not round")["results"]
    messages = user.json("history", "show", "--", found["session"])["messages"]
    said = [message["text"] for message in messages if message["role"] == "user"]
    assert said == [
        QUESTION,
        *["Go on."] * (kind not in (ClaudeCode, Copilot)),
        "What is left to do?",
    ]
    assert sum("print_label" in json.dumps(m) for m in messages if m["role"] == "tool") == 1
    answers = [message["text"] for message in messages if message["role"] == "assistant"]
    assert [text for text in answers if "does not round" in text] == ["It does not round."]
    assert "In the summary, keep" not in json.dumps(messages)
    assert user.run("doctor", check=False).returncode == 0


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, OpenClaw, OpenCode, Copilot])
def test_a_rule_comes_with_the_command_that_it_governs(user, start, kind):
    user.configure(ruleBytes=0)
    user.run("remember", "Run git status with --porcelain, never the long form.")
    cli = start(kind)
    request = cli.say("Hello.", cli.shell("git status"))
    assert "--porcelain" not in json.dumps(cli.model.requests[0])
    assert "--porcelain" in "".join(blocks(request, "relevant-memories"))
    user.run("import")
    assert user.settle()["faults"] == []
    (session,) = user.json("history", "list")["sessions"]
    assert "--porcelain" not in user.run("history", "show", "--", session["session"]).stdout


def test_a_rule_opens_the_next_session_and_its_amendment_stands_beside_it(user, start):
    start(ClaudeCode).say(RULE)
    user.settle()
    second = start(ClaudeCode)
    assert "5 cents" in "".join(blocks(second.say("Hello."), "relevant-memories"))
    second.say("From now on, round partial refunds down to the nearest 10 cents instead.")
    user.settle()

    memories = "".join(blocks(start(ClaudeCode).say("Hello."), "relevant-memories"))
    assert "10 cents" in memories
    assert "5 cents" in memories


def test_claude_code_calls_the_mcp_server(start):
    search = Step(tool="mcp__foreword__search_code", arguments={"query": "check_password"})
    assert "user.verify(attempt)" in start(ClaudeCode).say("Hello.", search)


def test_copilot_calls_the_mcp_server_and_its_subagent_gets_the_code(user, start):
    cli = start(Copilot)
    search = Step(tool="foreword-search_code", arguments={"query": "check_password"})
    task = {"description": "Look", "prompt": QUESTION, "agent_type": "explore", "name": "look"}
    task = Step(tool="task", arguments=task | {"mode": "sync"})
    to_parent = cli.say("Hello.", search, task, cli.read("shipping/labels.py"))
    assert "user.verify(attempt)" in to_parent
    assert any("remaining_balance" in json.dumps(request) for request in cli.model.requests)
    assert "remaining_balance" not in to_parent
    user.run("import")
    assert user.settle()["faults"] == []
    (session,) = user.json("history", "list")["sessions"]
    messages = user.json("history", "show", "--", session["session"])["messages"]
    assert [message["text"] for message in messages if message["role"] == "user"] == ["Hello."]
    stored = user.run("export").stdout
    assert stored.count("print_label") == 1
    assert "user.verify(attempt)" not in stored  # our own tool's result


def test_copilot_in_a_project_that_also_has_claude_codes_hooks(user):
    user.repository(FILES)
    user.run("remember", "Never deploy on Fridays.")
    user.run("install", "claude-code", "copilot", "--project")
    with closing(MockModel()) as model:
        cli = Copilot(user, model)
        search = Step(tool="foreword-search_code", arguments={"query": "check_password"})
        cli.say(QUESTION, cli.read("shipping/labels.py"), search, Step("It does not round."))
        request = cli.say("Go on.")
    for given in ("Never deploy on Fridays", "remaining_balance = ", "user.verify(attempt)"):
        assert request.count(given) == 1
    assert user.settle()["faults"] == []
    (session,) = user.json("history", "list")["sessions"]
    assert session["host"] == "copilot"
    stored = user.run("history", "show", "--", session["session"]).stdout
    assert [stored.count(text) for text in (QUESTION, "print_label", "does not round")] == [1, 1, 1]


def test_a_subagent_gets_the_code_for_its_task(start):
    cli = start(ClaudeCode)
    task = {"description": "Look", "prompt": QUESTION, "subagent_type": "general-purpose"}
    cli.say("Hello.", Step(tool="Agent", arguments=task))
    assert any("remaining_balance" in json.dumps(request) for request in cli.model.requests)


def test_geminis_subagent_gets_the_code_and_its_parent_is_not_thought_to_have_it(start):
    cli = start(Gemini)
    task = Step(tool="invoke_agent", arguments={"agent_name": "generalist", "prompt": QUESTION})
    done = Step(tool="complete_task", arguments={"result": {"response": "It does not round."}})
    to_parent = cli.say("Hello.", task, cli.read("accounts/login.py"), done)
    assert any("remaining_balance" in json.dumps(request) for request in cli.model.requests)
    assert "remaining_balance" not in to_parent
    request = cli.say("What does check_password in accounts/login.py do?")
    assert "user.verify(attempt)" in "".join(blocks(request, "relevant-code"))


def test_geminis_restored_block_is_not_spent_on_a_tool_that_failed(start):
    cli = start(Gemini)
    cli.say(QUESTION, cli.read("shipping/labels.py"), Step("It does not round."))
    cli.say("Thank you.")
    full = Step(tool="list_directory", arguments={"dir_path": "."}, tokens=900_000)
    request = cli.say("Go on.", full, cli.read("missing.py"), cli.read("accounts/login.py"))
    (restored,) = blocks(request, "restored-context")
    assert "shipping/labels.py" in restored


def test_opencodes_subagent_gets_the_code_for_its_task(start):
    cli = start(OpenCode)
    task = {"description": "Look", "prompt": QUESTION, "subagent_type": "general"}
    cli.say("Hello.", Step(tool="task", arguments=task))
    assert any("remaining_balance" in json.dumps(request) for request in cli.model.requests)


def test_openclaws_gateway_warms_up_and_its_subagent_gets_the_code(user, start):
    cli = start(OpenClaw)

    def requests_with(text):
        return [request for request in map(json.dumps, cli.model.requests) if text in request]

    with cli.gateway():
        wait_for(lambda: user.settle()["code"]["summary"].startswith("ready"), TURN_SECONDS)
        search = cli.call("foreword__search_code", query="check_password")
        cli.say("Hello.", search, Step("It checks the attempt."))
        assert requests_with("user.verify(attempt)")
        cli.say("Hello again.", cli.call("sessions_spawn", task=QUESTION))
        own, *_ = wait_for(lambda: requests_with("[Subagent Context]"), TURN_SECONDS)
        assert "remaining_balance" in "".join(blocks(own, "relevant-code"))
    user.settle()
    found = user.json("history", "search", "issue_partial_refund")["results"]
    assert found
    assert "user" not in [message["role"] for message in found]
    stored = user.run("export").stdout
    assert (stored.count("sessions_spawn: "), stored.count("tool_call: ")) == (1, 0)
    assert stored.count("It checks the attempt.") == 1
    assert "user.verify(attempt)" not in stored  # our own tool's result


def test_searches_work_in_the_sandbox_of_codex(user, start):
    cli = start(Codex)
    user.write({".beads/config.yaml": ""})
    cli.say("The warehouse in Tromsø closes at noon.")
    user.settle()

    def output_of(command):
        cli = start(Codex)
        cli.sandbox = ()
        cli.say("Hello.", cli.shell(command))
        return json.dumps([item.get("output") for item in cli.model.requests[-1]["input"]])

    assert "Read-only" in output_of("touch ~/.foreword/probe")  # the sandbox is on
    assert "user.verify(attempt)" in output_of("foreword search check_password")
    assert "closes at noon" in output_of("foreword history search warehouse")
    assert "closes at noon" in output_of("search-beads warehouse")
