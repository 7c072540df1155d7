"""Gemini CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from foreword.core.events import Batch, Event, Reply
from foreword.hosts import commands, jsonl
from foreword.hosts.base import Delivery, Host
from foreword.hosts.fields import Json, folder_from, user_home
from foreword.hosts.gemini import hooks, transcript


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "GEMINI_CLI_HOME", user_home(env)) / ".gemini"


class Gemini(Host):
    name = transcript.Parser.host

    def events(self, payload: Json, delivery: Delivery) -> list[Event]:
        return hooks.events(commands.base_event(self.name, payload, delivery), payload)

    def render(self, payload: Json, event: Event, reply: Reply) -> bytes:
        return commands.hook_output(payload, reply)

    def transcripts(self, env: Mapping[str, str]) -> Iterator[Path]:
        found = (config_folder(env) / "tmp").glob("*/chats/**/*.json*")
        return iter(sorted(path for path in found if path.suffix in (".json", ".jsonl")))

    def recognises(self, path: Path) -> bool:
        opening = jsonl.opening(path)
        return (
            opening.startswith(b"{") and b'"sessionId"' in opening and b'"projectHash"' in opening
        )

    def read(self, path: Path, cursor: str = "") -> Iterator[Batch]:
        parser = transcript.Parser(path)
        if path.suffix == ".json":  # the older form
            return parser.document(cursor, lambda document: [document])
        return parser.batches(cursor)


HOST = Gemini()
