"""A Claude Code session that writes its transcript and runs its hooks, as the host would."""

import json
import time
import uuid
from datetime import UTC, datetime

YEAR_AGO = datetime(2025, 3, 4, 10, tzinfo=UTC).timestamp()


class Session:
    """With `hooks=False` only the transcript is written; `start` then dates it in the past."""

    def __init__(self, user, name="s1", hooks=True, start=None):
        self.user, self.name, self.hooks, self.clock = user, name, hooks, start
        self.folder = str(user.cwd)
        self.path = user.home / ".claude" / "projects" / "slug" / f"{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def write(self, type, content=None, **fields):
        if self.clock:
            self.clock += 1
        stamp = datetime.fromtimestamp(self.clock or time.time(), UTC)
        record = {
            "type": type,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.name,
            "cwd": self.folder,
            "timestamp": stamp.isoformat(timespec="microseconds"),
            **({} if content is None else {"message": {"role": type, "content": content}}),
            **fields,
        }
        with self.path.open("a") as file:
            print(json.dumps(record), file=file)

    def event(self, name, **fields):
        if not self.hooks:
            return ""
        return self.user.event(name, self.name, transcript_path=str(self.path), **fields)

    def prompt(self, text):
        injected = self.event("UserPromptSubmit", prompt=text)
        self.write("user", text)
        return injected

    def remark(self, text):
        """What the agent says between tool calls, of which no hook tells."""
        self.write("assistant", [{"type": "text", "text": text}])

    def answer(self, text):
        self.remark(text)
        self.event("Stop", last_assistant_message=text)

    def tool(self, name, arguments, output="", failed=False):
        call = f"toolu_{uuid.uuid4().hex}"
        self.write(
            "assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}]
        )
        fields = {"tool_name": name, "tool_input": arguments, "tool_use_id": call}
        if failed:
            injected = self.event("PostToolUseFailure", error=output, **fields)
        else:
            injected = self.event("PostToolUse", tool_response=output, **fields)
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        self.write("user", [result])
        return injected

    def shell(self, command, output="", failed=False):
        return self.tool("Bash", {"command": command}, output, failed)

    def fork(self, name):
        fork = Session(self.user, name)
        fork.path.write_text(self.path.read_text().replace(f'"{self.name}"', f'"{name}"'))
        fork.event("SessionStart", source="fork")
        return fork

    def compact(self, summary="The work goes on."):
        """Returns what is injected afterwards."""
        restored = self.event("SessionStart", source="compact")
        self.write("system", subtype="compact_boundary")
        self.write("user", f"A preamble.\nSummary:\n{summary}", isCompactSummary=True)
        self.event("PostCompact", compact_summary=f"<summary>{summary}</summary>")
        return restored


def messages(user, session="s1", *roles):
    """The stored (role, text) pairs, in order; without the markers unless they are asked for."""
    shown = user.json("history", "show", "--", session)["messages"]
    return [
        (message["role"], message["text"])
        for message in shown
        if (message["role"] in roles if roles else message["role"] != "event")
    ]


def listed(user, *options):
    return [row["session"] for row in user.json("history", "list", *options)["sessions"]]
