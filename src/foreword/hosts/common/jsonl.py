"""Decoding a record, and looking at either end of a JSON Lines file."""

import codecs
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from foreword.hosts.common.fields import Json
from foreword.text.cutting import repaired

OPENING_BYTES = 4096
SNIFFED_LINES = 50
SNIFFED_LINE_BYTES = 1_000_000

OBJECTS = msgspec.json.Decoder(Json)


def decode(data: bytes, decoder: msgspec.json.Decoder[Any] = OBJECTS) -> Any:
    """The fast decoder refuses a BOM, bad UTF-8 and lone surrogates; the slow one repairs them."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeError):
        value = repaired(json.loads(data.decode("utf-8-sig", "replace"), strict=False))
        return msgspec.convert(value, decoder.type)


def first_records(path: Path, start: int = 0) -> Iterator[Json]:
    """Enough of a file to tell who wrote it."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        file.seek(start)
        for _ in range(SNIFFED_LINES):
            line = file.readline(SNIFFED_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
            if line.lstrip().startswith(b"{"):
                with suppress(ValueError, RecursionError):
                    yield decode(line)


def records_with(path: Path, text: str, end: int | None = None) -> Iterator[Json]:
    """The records before the offset `end` that have `text` as a string in them."""
    quoted, offset = msgspec.json.encode(text), 0
    with path.open("rb") as file:
        for line in file:
            if end is not None and offset >= end:
                return
            offset += len(line)
            if quoted in line:
                with suppress(ValueError, RecursionError):
                    yield decode(line)


def last_records(path: str, size: int, containing: bytes, end: int | None = None) -> Iterator[Json]:
    """The records in the `size` bytes before `end` that contain some text, the newest first."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        end = file.seek(0, 2) if end is None else end
        file.seek(max(0, end - size))
        tail = file.read(min(size, end))
        end = len(tail)
        while (found := tail.rfind(containing, 0, end)) >= 0:
            end = tail.rfind(b"\n", 0, found) + 1
            line_end = tail.find(b"\n", found)
            with suppress(ValueError, RecursionError):
                yield decode(tail[end : line_end if line_end >= 0 else None])


def opening(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(OPENING_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    return b""
