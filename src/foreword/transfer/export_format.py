"""The export format: JSON Lines, with a typed record on each line."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.entries import Role, redacted_name

VERSION = 1
MAX_LINE_BYTES = 16_000_000

Moment = Annotated[float, Meta(ge=0, le=2**35)]
Name = Annotated[str, Meta(min_length=1, max_length=4096)]


class Line(Struct, tag_field="type", omit_defaults=True):
    pass


class Header(Line, tag="foreword-export"):
    version: int
    has_end: bool = False  # older exports have no last line, so a cut in one cannot be seen


class End(Line, tag="end"):
    pass


class Project(Line, tag="project"):
    key: Name
    name: str


class Session(Line, tag="session"):
    host: Name
    session: Name
    project: Name
    folder: str
    parent: str | None = None
    forked_at: Moment | None = None


class Message(Line, tag="message"):
    host: Name
    session: Name
    key: Annotated[str, Meta(pattern=r"^[^\0]{1,4096}$")]
    time: Moment
    role: Role
    text: str
    detail: dict[str, Any] | None = None
    files: dict[str, bool] = {}
    digest: str = ""
    from_hook: bool = False
    twin_key: str | None = None
    position: Annotated[int, Meta(ge=0, le=2**53)] | None = None


class Forgotten(Line, tag="forgotten-session"):
    host: Name
    session: Name
    until: Moment


class Memory(Line, tag="memory"):
    project: Name | None  # None for a global one
    record: dict[str, Any]


_DECODER = msgspec.json.Decoder(
    Header | End | Project | Session | Message | Forgotten | Memory, strict=False
)


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"foreword-export"' in file.read(400).replace(b"\0", b"")


def check_encoding(start: bytes) -> None:
    if b"\0" in start:  # as after `foreword export > file` in Windows PowerShell
        raise ForewordError("this export is in UTF-16 or UTF-32; save it as UTF-8, then import it")


def decode(line: bytes) -> Line:
    record: Line = _DECODER.decode(line.decode("utf-8-sig", "replace"))
    if isinstance(record, Header) and record.version > VERSION:
        raise ForewordError("this export is from a newer Foreword; upgrade, then import it")
    return record


def redacted(request: Request, message: Message) -> Message:
    """The user may have added patterns since it was stored, and a release may have new rules."""

    patterns = request.settings.redact_patterns

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(clean, value))
        return redacted_name(value, patterns) if isinstance(value, str) else value

    text = request.redact(message.text)
    if text != message.text:
        message.digest = ""  # it could confirm a guess at what has just been removed
    message.text, message.detail = text, clean(message.detail)
    message.files = {clean(path): edited for path, edited in message.files.items()}
    return message
