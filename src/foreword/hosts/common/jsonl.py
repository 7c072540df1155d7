"""Decoding a record, and looking at either end of a JSON Lines file."""

import codecs
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path
from typing import Any

import msgspec

from foreword.hosts.common.fields import Json, mapping
from foreword.text.cutting import repaired

MAX_LINE_BYTES = 64 * 1024 * 1024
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


def object_in(data: str | bytes) -> Json:
    """Empty for anything but a JSON object."""
    with suppress(ValueError, RecursionError):
        return mapping(decode(data.encode() if isinstance(data, str) else data))
    return {}


def first_records(path: Path, start: int = 0) -> Iterator[Json]:
    """Enough of a file to tell who wrote it."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        file.seek(start)
        yield from _objects(file.readline(SNIFFED_LINE_BYTES) for _ in range(SNIFFED_LINES))


def records_with(path: Path, text: str, end: float = math.inf) -> Iterator[Json]:
    """The records before the offset `end` that have `text` as a string in them."""
    quoted = msgspec.json.encode(text)
    return _objects(line for line in _lines(path, end) if quoted in line)


def records_from(path: Path, text: str, end: float) -> Iterator[Json]:
    """The first of those, and every record after it."""
    quoted = msgspec.json.encode(text)
    return _objects(dropwhile(lambda line: quoted not in line, _lines(path, end)))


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
            if record := object_in(tail[end : line_end if line_end >= 0 else None]):
                yield record


def opening(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(OPENING_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    return b""


def _lines(path: Path, end: float) -> Iterator[bytes]:
    with path.open("rb") as file:
        while file.tell() < end and (line := file.readline(MAX_LINE_BYTES)):
            yield line


def _objects(lines: Iterator[bytes]) -> Iterator[Json]:
    return filter(None, map(object_in, lines))
