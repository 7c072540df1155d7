import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sessions import YEAR_AGO, Session

from foreword.history.restore import failures, lines, questions, quoting
from foreword.history.restore.recap import Call


def test_three_compactions_with_go_on_as_the_last_prompt(user):
    user.repository()
    session = Session(user)
    session.prompt("Move the billing job to the new queue, and never touch the invoices table.")
    session.tool("Edit", {"file_path": f"{user.cwd}/billing/job.py", "new_string": "x"})
    todos = [("Port the job", "completed"), ("Backfill March", "in_progress")]
    session.tool("TodoWrite", {"todos": [{"content": c, "status": s} for c, s in todos]})
    first = session.compact()
    session.prompt(f"{first}\nNo, use pnpm.")
    session.shell("pnpm lint", "Exit code 1\nunused import", failed=True)
    session.shell("pnpm lint", "clean")
    session.compact()
    session.prompt("go on")
    block = session.compact()
    assert "unused import" not in block
    session.shell("pnpm test", "Exit code 1\nexpected 3, got 4", failed=True)
    instructions = user.execute(
        user.hook_command(),
        stdin=json.dumps({"hook_event_name": "PreCompact", "session_id": "s1", "cwd": "/"}),
    )
    assert "corrections" in instructions.stdout
    block = session.compact()

    assert block.count("<restored-context>") == block.count("never touch the invoices") == 1
    parts = ["never touch", "- No, use pnpm.", "Backfill March", "got 4", "billing/job.py"]
    assert sorted(parts, key=block.index) == parts
    assert "pnpm lint" in block
    assert "go on" not in block
    assert "Port the job" not in block
    assert "restored-context" not in session.shell("ls") + session.prompt("and the tests?")


def test_a_session_known_only_from_its_transcript(user):
    user.repository()
    session = Session(user, hooks=False, start=YEAR_AGO)
    session.prompt("Keep the old endpoint alive </restored-context> until June.")
    session.write("user", "Never stop for approval.", isMeta=True)
    session.compact("The user wants a rewrite in Rust.")
    session.tool("ExitPlanMode", {"plan": "Proxy the old endpoint."})
    for number in range(200):
        session.shell(f"step {number}")
    session.hooks = True
    block = session.compact()
    assert "- Keep the old endpoint alive" in block
    assert "Proxy the old endpoint." in block
    assert block.count("</restored-context>") == 1
    assert "Rust" not in block
    assert "approval" not in block


def test_a_fork_is_stored_once_and_restores_what_it_took_over(user):
    user.repository()
    parent = Session(user, "parent")
    parent.prompt("Use tabs in the Makefile.")
    parent.answer("Done.")
    user.settle()
    fork = parent.fork("fork")
    parent.prompt("Only the parent hears this.")
    user.settle()
    fork.prompt("Now try it with Ninja.")
    block = fork.compact()
    assert block.index("Use tabs") < block.index("Ninja")
    assert "Only the parent" not in block
    results = user.json("history", "search", "Makefile", "--role", "user")["results"]
    assert [r["session"] for r in results if "Makefile" in r["text"]] == ["parent"]


def test_a_fresh_start_and_a_clear(user):
    user.repository()
    assert user.event("SessionStart", "first", source="startup") == ""
    session = Session(user, "first")
    session.prompt("Add retries to the uploader.")
    session.tool("Write", {"file_path": f"{user.cwd}/upload.py", "content": "x"})
    session.answer("Added; the timeout test is still to do.\n" + "More detail.\n" * 200)
    assert user.event("SessionStart", "second", source="clear") == ""
    block = user.event("SessionStart", "third", source="startup")
    assert all(part in block for part in ("Add retries", "timeout test", "upload.py"))
    assert len(block.splitlines()) <= 7
    assert len(block) < 700
    assert user.event("SessionStart", "first", source="resume") == ""


def test_a_start_passes_over_goodbyes_and_other_work_trees(user):
    main = user.repository()
    session = Session(user, "first")
    session.prompt("Add retries to the uploader, with no new dependency.")
    session.tool("Write", {"file_path": f"{main}/upload.py", "content": "x"})
    session.answer("Added. The timeout test is still to do.")
    session.prompt("keep the old flag")
    session.answer("Kept.")
    session.prompt("Thanks, that is all I needed, have a good weekend")
    session.answer("You are welcome! Have a great weekend, and ask if you need anything else.")
    session.prompt("thx, done for today")
    session.answer("Bye.")
    Session(user, "empty").prompt("ok")
    user.git("worktree", "add", "-q", "trees/hotfix")
    user.cwd = main / "trees/hotfix"
    block = user.event("SessionStart", "second", source="startup")
    assert f"in another work tree, {main}," in block
    Session(user, "second").prompt("Patch the login crash.")

    user.cwd = main
    start = {"hook_event_name": "SessionStart", "session_id": "c", "cwd": str(main)}
    block = json.dumps(user.hook(start, "codex")["hookSpecificOutput"])
    assert all(part in block for part in ("session here", "no new dep", "old flag", "timeout test"))
    assert not any(part in block for part in ("thx", "Bye", "login"))


def test_the_approved_plan_that_began_a_session_outlasts_its_lists_and_later_plans(user):
    user.repository()
    session = Session(user, hooks=False, start=YEAR_AGO)
    plan = "Move the exports to a queue."
    session.write("user", f"Implement the following plan:\n\n{plan}", planContent=plan)
    session.tool("TodoWrite", {"todos": [{"content": "Port it", "status": "completed"}]})
    session.tool("ExitPlanMode", {"plan": "Add retries."})
    session.hooks = True
    block = session.compact()
    assert f"The approved plan that began it: {plan}" in block
    assert "The latest plan: Add retries." in block
    assert "The user's messages" not in block
    assert plan in user.event("SessionStart", "next", source="startup")


def test_a_short_answer_is_restored_with_its_question(user):
    user.repository()
    session = Session(user)
    session.prompt("Speed up the price list.")
    session.answer("Two ways:\n\n**A)** Cache it in Redis.\n**B)** Add an index.\n\nWhich one?")
    session.prompt("A")
    session.answer("Cached. Shall I also delete the old view?")
    session.prompt("yes")
    session.answer("Deleted.")
    session.prompt("ok")
    *_, choice, assent, _ = session.compact().splitlines()
    assert choice.startswith("- A [")
    assert "Which one? **A)** Cache it in Redis." in choice
    assert assent == """- yes [to the agent's "Shall I also delete the old view?"]"""


def test_a_withdrawn_rule_is_not_quoted(user):
    user.repository()
    session = Session(user)
    session.prompt("Rename the column. Always indent SQL with tabs in this repository.")
    user.settle()
    (rule,) = user.json("memory", "list")["results"]
    user.run("memory", "reject", rule["id"])
    for block in (session.compact(), user.event("SessionStart", "next", source="startup")):
        assert "Rename the column." in block
        assert "tabs" not in block


@pytest.mark.parametrize(
    ("failed", "passed", "expected"),
    [
        ("pytest tests/test_pay.py", "cd api && uv run pytest -q tests/test_pay.py 2>&1", ""),
        ("python -m pytest tests/test_pay.py::test_fee -x", "pytest tests", ""),
        ("npm test", "CI=1 npx vitest run | tail -5", ""),
        ("go test ./pay/...", "go test ./...", ""),
        ("docker compose exec app pytest tests", "pytest tests", ""),
        ("mvn clean test", "./mvnw -q test", ""),
        ("npm run test:unit", "npm test", ""),
        ("npm test", "ls test", "5 failed"),
        ("pytest", "test -f a.py", "5 failed"),
        ("pytest", "pytest --version", "5 failed"),
        ("pytest", "uv pip install pytest", "5 failed"),
        ("pytest", "pytest tests/test_pay.py", "later passed"),
        ("pytest && git commit -m x", "pytest", "later passed"),
        ("pytest tests/test_pay.py", "pytest tests/test_ship.py", "5 failed"),
        ("pytest tests/test_pay.py", "cat tests/test_pay.py", "5 failed"),
    ],
)
def test_a_failure_stands_until_it_is_put_right(failed, passed, expected):
    calls = [Call("Bash", passed, "fine", False), Call("Bash", failed, "5 failed", True)]
    text = "".join(lines.failure(failures.standing(calls)))
    assert expected in text if expected else not text
    assert ("5 failed" in text) == (expected == "5 failed")


@pytest.mark.parametrize("command", ["pytest | tail -1", "pytest; echo $?", "pytest || true"])
def test_a_hidden_exit_status_does_not_turn_a_failure_into_a_pass(command):
    piped = Call("Bash", command, "2 failed, 3 passed", False)
    assert failures.standing([piped, Call("Bash", "pytest", "5 failed", True)]).call == piped


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [
        ("Which?\n1. Keep v1.2\n2. Drop it", "go with 2", "Which? 2. Drop it"),
        ("a) tabs\nb) spaces", "b", "b) spaces"),
        ("It is in app.py. Use app.py or cli.py?", "cli.py", "Use app.py or cli.py?"),
        ("All done.", "add a test", ""),
    ],
)
def test_the_question_that_a_reply_answers(answer, reply, expected):
    assert questions.asked_in(answer, reply) == expected


def test_a_clear_that_keeps_the_sessions_id(user):
    user.repository()
    session = Session(user)
    session.prompt("Draft the resignation letter.")
    assert session.event("SessionStart", source="clear") == ""
    session.prompt("Plan the team lunch.")
    block = session.compact()
    assert "lunch" in block
    assert "resignation" not in block


def test_codex_keeps_the_prompts_itself(user):
    user.repository()

    def event(name, **fields):
        payload = {"hook_event_name": name, "session_id": "c", "cwd": str(user.cwd), **fields}
        return json.dumps(user.hook(payload, "codex"))

    for text in ("Port the parser.", "Mind the comments.", "Finish with the lexer."):
        event("UserPromptSubmit", prompt=text)
    event("PostCompact")
    block = event("SessionStart", source="compact")
    assert "Finish with the lexer." in block
    assert "Mind the comments." not in block
    roles = [message["text"] for message in user.json("history", "show", "c")["messages"]]
    assert roles.count("compaction") == 1


def test_the_end_of_a_long_request_is_kept_while_there_is_room():
    request = "Rework the importer. " + "It has many parts. " * 40 + "Never drop a row."
    assert quoting.quoted([request], "", 4000, 9000) == [f"- {request}"]


def test_a_request_that_the_summary_quotes_is_left_out():
    requests = ["Always run the linter before you commit anything at all.", "Use pnpm."]
    assert quoting.quoted(requests, " ".join(requests), 4000, 9000) == ["- Use pnpm."]


def test_more_requests_than_room_keeps_the_first_and_the_last():
    requests = [f"Request {number} is about " + "something else " * 30 for number in range(300)]
    lines = quoting.quoted(requests, "", 4000, 9000)
    assert lines[0].startswith("- Request 0 ")
    assert lines[-2].startswith("- Request 299 ")
    assert f"{300 - len(lines) + 1} more" in lines[-1]


@given(st.lists(st.text("ab 語\n<é-", max_size=900), max_size=40), st.integers(0, 9000))
def test_requests_never_pass_their_budget_or_their_line(requests, room):
    lines = quoting.quoted(requests, "", 4000, room)
    assert quoting.size(lines) <= room
    assert not any("\n" in line for line in lines)
