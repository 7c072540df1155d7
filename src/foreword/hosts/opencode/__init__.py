"""OpenCode. Its payloads come from `relay.js`, as `{hook, input, output, directory, ...}`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from foreword.core.events import Batch, Event, Reply
from foreword.hosts import jsonl, sqlite
from foreword.hosts.base import Delivery, Host
from foreword.hosts.fields import Json, folder_from, user_home
from foreword.hosts.opencode import hooks, transcript


def _data_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "XDG_DATA_HOME", user_home(env) / ".local/share") / "opencode"


def _database(env: Mapping[str, str]) -> Path:
    return _data_folder(env) / (env.get("OPENCODE_DB") or "opencode.db")


class OpenCode(Host):
    name = transcript.Parser.host

    def events(self, payload: Json, delivery: Delivery) -> list[Event]:
        return hooks.events(payload, delivery, _database(delivery.env))

    def render(self, payload: Json, event: Event, reply: Reply) -> bytes:
        return msgspec.json.encode(reply)

    def transcripts(self, env: Mapping[str, str]) -> Iterator[Path]:
        found = {*_data_folder(env).glob("opencode*.db"), _database(env)}
        return iter(sorted(path for path in found if path.is_file()))

    def recognises(self, path: Path) -> bool:
        if sqlite.is_database(path):
            return sqlite.has_tables(path, "session", "message", "part")
        return transcript.is_export(jsonl.opening(path))

    def read(self, path: Path, cursor: str = "") -> Iterator[Batch]:
        if sqlite.is_database(path):
            return transcript.read_database(path, cursor)
        return transcript.read_export(path, cursor)

    def read_session(self, path: Path, session: str, cursor: str = "") -> Iterator[Batch]:
        return transcript.read_database(path, cursor, session)


HOST = OpenCode()
