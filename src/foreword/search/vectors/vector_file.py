"""The file of an index's vectors: fixed-size records, only ever appended, in no order."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foreword.search.source import Passage, number
from foreword.text.embeddings import Vector

Records = NDArray[np.void]

FORMAT = 1
LOCK_FILE = "vectors.lock"
PROGRESS_FILE = "vectors.json"
BLOCK_RECORDS = 8192
LABELS = [("key", "<i8"), ("scope", "<i8"), ("group", "<i8"), ("kind", "<i8"), ("time", "<f8")]


def file_for(folder: Path, model: str) -> Path:
    return folder / f"vectors-{FORMAT}-{model}.bin"


def files_in(folder: Path) -> list[Path]:
    return list(folder.glob("vectors-*-*[0-9].bin"))


def layout(path: Path) -> np.dtype[np.void]:
    """A model's identity, and so the file's name, ends with its dimension."""
    return _layout(int(path.stem.rpartition("-")[2]))


@cache
def _layout(dimension: int) -> np.dtype[np.void]:
    values: Any = ("values", "i1", (-(-dimension // 64) * 64,))
    return np.dtype([*LABELS, values, ("text", "<u4"), ("check", "<u4")])


def quantized(vectors: Vector, width: int) -> NDArray[np.int8]:
    """A byte for each dimension. The length is lost, which a cosine does not need."""
    values = np.zeros((len(vectors), width), np.int8)
    peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    values[:, : vectors.shape[1]] = np.rint(vectors / peaks * 127)
    return values


def append(path: Path, passages: Sequence[Passage], vectors: Vector) -> None:
    """The caller holds the lock."""
    records = np.zeros(len(passages), layout(path))
    records["key"] = [passage.key for passage in passages]
    for name in ("scope", "group", "kind"):
        records[name] = [number(getattr(passage.row, name)) for passage in passages]
    records["time"] = [passage.row.time for passage in passages]
    records["values"] = quantized(vectors, records["values"].shape[1])
    records["text"] = [passage.checksum for passage in passages]
    records["check"] = _checks(records)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        # Written over whatever a crash or a full disk left of a last record.
        file.seek(file.seek(0, os.SEEK_END) // records.itemsize * records.itemsize)
        file.write(records.tobytes())


def blocks(descriptor: int, kind: np.dtype[np.void], start: int, end: int) -> Iterator[Records]:
    for at in range(start, end, BLOCK_RECORDS):
        data = os.pread(
            descriptor, min(BLOCK_RECORDS, end - at) * kind.itemsize, at * kind.itemsize
        )
        yield np.frombuffer(data, kind, len(data) // kind.itemsize)


def are_intact(records: Records) -> NDArray[np.bool_]:
    return np.asarray(records["check"] == _checks(records))


def _checks(records: Records) -> NDArray[np.uint32]:
    words = records.view("<u4").reshape(len(records), records.itemsize // 4)
    return np.asarray(words[:, :-1].sum(axis=1, dtype=np.uint32, initial=1))  # zeros must not pass


def last_checksum(path: Path) -> dict[int, int]:
    """The text checksum of the last record, by its key; empty if there is none."""
    kind = layout(path)
    count = path.stat().st_size // kind.itemsize
    last = np.fromfile(path, kind, min(count, 1), offset=max(count - 1, 0) * kind.itemsize)
    return dict(zip(last["key"].tolist(), last["text"].tolist(), strict=True))


def prune(
    path: Path, live: Callable[[list[int]], dict[int, int]], pause: Callable[[], object]
) -> None:
    """Keep the records whose passage is still what it was. The caller holds the lock.

    `live` gives the text checksum of those keys that exist.
    """
    draft = path.with_suffix(".draft")
    kind = layout(path)
    with path.open("rb") as old, open(draft, "wb", opener=_private) as new:
        for block in blocks(old.fileno(), kind, 0, path.stat().st_size // kind.itemsize):
            pause()
            block = block[are_intact(block)]
            keys = block["key"].tolist()
            current = live(keys)
            new.write(block[block["text"] == [current.get(key, -1) for key in keys]].tobytes())
    draft.replace(path)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
