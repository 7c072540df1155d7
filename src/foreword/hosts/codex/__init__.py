"""Codex CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from foreword.core.events import Batch, Event, Reply
from foreword.hosts import commands, jsonl
from foreword.hosts.base import Delivery, Host
from foreword.hosts.codex import hooks, transcript
from foreword.hosts.fields import Json, folder_from, user_home


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CODEX_HOME", user_home(env) / ".codex")


class Codex(Host):
    name = transcript.Parser.host

    def events(self, payload: Json, delivery: Delivery) -> list[Event]:
        base = commands.base_event(self.name, payload, delivery)
        base.prompts_last = True
        return hooks.events(base, payload)

    def render(self, payload: Json, event: Event, reply: Reply) -> bytes:
        return commands.hook_output(payload, reply)

    def transcripts(self, env: Mapping[str, str]) -> Iterator[Path]:
        for name in ("sessions", "archived_sessions"):
            yield from sorted((config_folder(env) / name).rglob("*.jsonl"))

    def recognises(self, path: Path) -> bool:
        return any(map(transcript.is_ours, jsonl.first_records(path)))

    def read(self, path: Path, cursor: str = "") -> Iterator[Batch]:
        return transcript.Parser(path).batches(cursor)


HOST = Codex()
