"""OpenClaw. Its payloads come from `relay.js`, as `{hook, event, ctx}`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from foreword.core.events import Batch, Event, Reply
from foreword.hosts import jsonl, sqlite
from foreword.hosts.base import Delivery, Host
from foreword.hosts.fields import Json, folder_from, user_home
from foreword.hosts.openclaw import hooks, transcript


def config_folder(env: Mapping[str, str]) -> Path:
    profile = env.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    default = folder_from(env, "OPENCLAW_HOME", user_home(env)) / name
    return folder_from(env, "OPENCLAW_STATE_DIR", default)


class OpenClaw(Host):
    name = transcript.Parser.host

    def events(self, payload: Json, delivery: Delivery) -> list[Event]:
        return hooks.events(payload, delivery, config_folder(delivery.env))

    def render(self, payload: Json, event: Event, reply: Reply) -> bytes:
        # Beside the prompt: in the system prompt, it would spoil the provider's cache each turn.
        return msgspec.json.encode({"appendContext": reply.context, "notice": reply.notice})

    def transcripts(self, env: Mapping[str, str]) -> Iterator[Path]:
        agents = config_folder(env) / "agents"
        yield from sorted(agents.glob(f"*/{transcript.DATABASE}"))
        yield from filter(self.recognises, sorted(agents.glob("*/sessions/*.jsonl*")))

    def recognises(self, path: Path) -> bool:
        if sqlite.is_database(path):
            return sqlite.has_tables(path, "transcript_events")
        return any(map(transcript.is_ours, jsonl.first_records(path)))

    def read(self, path: Path, cursor: str = "") -> Iterator[Batch]:
        if sqlite.is_database(path):
            return transcript.read_database(path, cursor)
        return transcript.Parser(path).batches(cursor)

    def read_session(self, path: Path, session: str, cursor: str = "") -> Iterator[Batch]:
        return transcript.read_database(path, cursor, session)


HOST = OpenClaw()
