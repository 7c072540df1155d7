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


def first_records(path: Path) -> Iterator[Json]:
    """Enough of a file to tell who wrote it."""
    with suppress(OSError), path.open("rb") as file:
        for _ in range(SNIFFED_LINES):
            line = file.readline(SNIFFED_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
            if line.lstrip().startswith(b"{"):
                with suppress(ValueError, RecursionError):
                    yield decode(line)


def last_records(path: str, size: int, containing: bytes) -> Iterator[Json]:
    """The records in the last `size` bytes that contain some text, the newest first."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        file.seek(max(0, file.seek(0, 2) - size))
        tail = file.read(size)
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
