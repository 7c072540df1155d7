"""What hooks and commands print over one working day, with the model on, against a saved copy.

After a change of behaviour that is meant, run this with RECORD_GOLDEN=1 and read the diff.
"""

import json
import os
import re
import shlex
from pathlib import Path

from support import payloads
from support.sessions import YEAR_AGO, Session
from support.shop import SHOP

GOLDEN = Path(__file__).with_name("golden.txt")
HOSTS = ("claude-code", "codex", "gemini", "openclaw", "opencode")
QUESTION = "Why does refresh_session push the expiry of a session token?"
COMMANDS = """
search --json "lock an account after failed sign-ins"
search invoice_total
recall "where is the vat rate for a country looked up"
history search "redis for carts"
history list --json
history show old --json
memory list --json
memory search refunds
memory review
memory forget m-nothing
project list
stats --json
export --memories
install claude-code --dry-run
pause
resume
history forget old
history list
"""
# What differs from run to run, or from one processor to another.
VARYING = {
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": "UUID",
    r"\bm-[0-9a-f]{4,8}\b": "m-ID",
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.+Z]*)?": "DATE",
    r"-?\b\d+\.\d+(e-?\d+)?\b": "N",
    r'(bytes": )\d+': r"\1N",
}


def test_a_working_day(user, model):
    user.configure(embedding={"model": model})
    user.repository(SHOP, remote="https://example.com/team/shop.git")
    printed = []

    def show(title, text):
        printed.append(f"$ {title}\n{text}".rstrip())

    old = Session(user, "old", hooks=False, start=YEAR_AGO)
    old.prompt("Should we keep carts in Redis or in Postgres?")
    old.answer("We decided on Postgres for carts, since Redis lost them at each restart.")
    old.prompt("Never round a refund up.")
    show("import", user.run("import").stdout)
    user.run("index")
    user.settle()
    show("remember", user.run("remember", "--pin", "Run the tests with make check.").stdout)
    user.settle()

    session = Session(user, "today")
    show("start", session.event("SessionStart", source="startup"))
    for prompt in (QUESTION, QUESTION, "Why are carts kept in Postgres and not Redis?", "thanks"):
        show(prompt, session.prompt(prompt))
        user.settle()
    show("read", session.tool("Read", {"file_path": f"{user.cwd}/shop/auth/sessions.py"}))
    show("failure", session.shell("make check", "2 failed", failed=True))
    session.answer("Two tests fail.")
    show("compaction", session.compact())
    show("subagent", session.event("SubagentStart", agent_id="a1", agent_type="general-purpose"))
    for host in HOSTS:
        user.settle()
        payload = payloads.prompt(host, "What does invoice_total add?", str(user.cwd), host)
        show(host, json.dumps(user.hook(payload, host), indent=1))
    user.settle()

    for command in COMMANDS.strip().splitlines():
        done = user.run(*shlex.split(command), check=False)
        output = done.stdout
        if "--json" in command:
            output = json.dumps(json.loads(output), indent=1)
        show(f"{command} ({done.returncode})", output + done.stderr)
    assert user.settle()["faults"] == []

    text = "\n\n".join(printed).replace(str(user.folder), "TOP") + "\n"
    for pattern, replacement in VARYING.items():
        text = re.sub(pattern, replacement, text)
    if os.environ.get("RECORD_GOLDEN"):
        GOLDEN.write_text(text)
    assert text == GOLDEN.read_text()
