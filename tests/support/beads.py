"""A Beads workspace behind the fake `bd`, and what tests of either `bd` share."""

import json
import shlex
import sys

from support import fake_bd
from support.user import BIN


class FakeWorkspace:
    def __init__(self, user, folder):
        self.folder = folder
        folder.mkdir()
        self.set(issues=[], prime="# Beads Workflow Context\n\nClose what you finish.")
        program = user.folder / "bin" / "bd"
        program.parent.mkdir()
        command = shlex.join([sys.executable, "-I", "-S", fake_bd.__file__])
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o755)
        user.env["PATH"] = f"{program.parent}:{user.env['PATH']}"

    def state(self):
        path = self.folder / "fake.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def set(self, **changes):
        (self.folder / "fake.json").write_text(json.dumps(self.state() | changes))

    def calls(self):
        path = self.folder / "calls"
        return path.read_text().split() if path.exists() else []


def issue(id, title, status="open", **fields):
    return {"id": id, "title": title, "status": status, "priority": 2, **fields}


def trace(id, kind, snippet, parent=None, status="closed", labels=(), **notes):
    """A record as ContextWeave writes it."""
    notes = {"trace_kind": kind, "prompt_seq": 1, "session_id": "old", "timestamp": None} | notes
    link = {"issue_id": id, "depends_on_id": parent, "type": "parent-child"}
    return issue(
        id,
        f"{kind} #{notes['prompt_seq']}",
        status,
        notes=json.dumps(notes | {"snippet": snippet, "truncated": False}),
        labels=["trace", kind, *labels],
        created_at="2026-05-02T08:40:42Z",
        dependencies=[link] if parent else [],
    )


OLD_HISTORY = [
    trace("demo-f", "final", "Invoices now round half up.", "demo-p", step_seq=4),
    trace("demo-r", "tool_result", "3 passed", "demo-p", step_seq=3, tool_name="Bash", error=False),
    trace("demo-c2", "tool_call", "pytest billing", "demo-p", step_seq=2, tool_name="Bash"),
    trace("demo-c1", "tool_call", "pytest billing", "demo-p", step_seq=1, tool_name="Bash"),
    trace("demo-q", "prompt", "Now the refunds", status="open", prompt_seq=2),
    trace("demo-p", "prompt", "Fix the rounding of invoices", labels=["completed"]),
]


def work(user, prompt, answer, session="s1"):
    """One turn, with one tool call."""
    user.prompt(prompt, session)
    tool = {"tool_name": "Bash", "tool_input": {"command": "make check"}, "tool_use_id": answer}
    user.event("PostToolUse", session, tool_response={"stdout": "all good"}, **tool)
    user.event("Stop", session, last_assistant_message=answer)


def start(user, session, **options):
    """The start block, once the cache has been filled however slow the machine is."""
    user.event("SessionStart", f"before-{session}", source="startup", **options)
    user.settle()
    return user.event("SessionStart", session, source="startup", **options)


def search_beads(user, *words, **options):
    return user.execute([BIN / "search-beads", *words], **options)
