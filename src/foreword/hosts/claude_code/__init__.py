"""Claude Code."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from foreword.core.events import Batch, Event, Kind, Reply
from foreword.hosts import commands, jsonl
from foreword.hosts.base import Delivery, Host
from foreword.hosts.claude_code import hooks, transcript
from foreword.hosts.fields import Json, folder_from, user_home


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CLAUDE_CONFIG_DIR", user_home(env) / ".claude")


class ClaudeCode(Host):
    name = transcript.Parser.host

    def events(self, payload: Json, delivery: Delivery) -> list[Event]:
        # The payload's `cwd` follows the agent's `cd`.
        project = delivery.env.get("CLAUDE_PROJECT_DIR", "")
        return hooks.events(commands.base_event(self.name, payload, delivery, project), payload)

    def render(self, payload: Json, event: Event, reply: Reply) -> bytes:
        if event.kind is Kind.COMPACTING:
            return reply.context.encode()  # plain text joins the request for a summary
        return commands.hook_output(payload, reply)

    def transcripts(self, env: Mapping[str, str]) -> Iterator[Path]:
        projects = config_folder(env) / "projects"
        yield from sorted(projects.glob("*/*.jsonl"))
        yield from sorted(projects.glob("*/*/subagents/*.jsonl"))

    def recognises(self, path: Path) -> bool:
        return any(map(transcript.is_ours, jsonl.first_records(path)))

    def read(self, path: Path, cursor: str = "") -> Iterator[Batch]:
        return transcript.Parser(path).batches(cursor)


HOST = ClaudeCode()
