"""Each project's gate follows what became of its earlier guesses."""

import json

from support.shop import SHOP

GUESSED = "fix the refund amount check"


def work(user, name, file):
    for number in range(20):
        session = f"{name}-{number}"
        user.prompt(GUESSED, session)
        if file:
            call = {"tool_input": {"file_path": str(user.cwd / file)}, "tool_use_id": session}
            user.event("PostToolUse", session, tool_name="Read", tool_response={}, **call)
        user.event("Stop", session, last_assistant_message="Done.")
    user.settle()


def test_it_goes_quiet_where_its_files_go_unused_and_comes_back_when_they_are_used(user):
    user.repository(SHOP)
    work(user, "untold", None)
    assert "refunds.py" in user.prompt(GUESSED, "a")
    work(user, "missed", "elsewhere.log")
    assert user.prompt(GUESSED, "b") == ""
    assert "def vat_rate" in user.prompt("explain vat_rate", "c")
    assert "cart.py" in user.prompt("tidy up shop/cart.py", "d")
    work(user, "used", "shop/billing/refunds.py")
    assert "refunds.py" in user.prompt(GUESSED, "e")


def test_it_starts_from_imported_history_of_that_project_alone(user):
    user.repository(SHOP, "other")
    other, project = user.cwd, user.repository(SHOP)
    folder = user.home / ".claude/projects/shop"
    folder.mkdir(parents=True)
    for number in range(20):
        call = {
            "type": "tool_use",
            "id": f"c{number}",
            "name": "Bash",
            "input": {"command": "make"},
        }
        result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": "ok"}
        said = [("user", GUESSED), ("assistant", [call]), ("user", [result])]
        records = [
            {
                "type": role,
                "message": {"role": role, "content": content},
                "uuid": f"{number}-{step}",
                "sessionId": f"old-{number}",
                "cwd": str(project),
                "timestamp": f"2026-01-01T10:{number:02}:0{step}Z",
            }
            for step, (role, content) in enumerate(said)
        ]
        (folder / f"old-{number}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    assert "refunds.py" in user.prompt(GUESSED, "before")
    user.run("import", folder)
    user.settle()
    assert user.prompt(GUESSED, "after") == ""
    user.cwd = other
    assert "refunds.py" in user.prompt(GUESSED, "other")
