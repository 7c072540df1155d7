"""A vector on the disk: a record of a fixed size, with its passage's labels and a checksum."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foreword.search.source import Passage, number
from foreword.text.embeddings import Vector

Records = NDArray[np.void]
Layout = np.dtype[np.void]

FORMAT = 1
BLOCK_RECORDS = 8192
LABELS = [("key", "<i8"), ("scope", "<i8"), ("group", "<i8"), ("kind", "<i8"), ("time", "<f8")]


@cache
def layout_for(dimension: int) -> Layout:
    values: Any = ("values", "i1", (-(-dimension // 64) * 64,))
    return np.dtype([*LABELS, values, ("text", "<u4"), ("check", "<u4")])


def encode(layout: Layout, passages: Sequence[Passage], vectors: Vector) -> bytes:
    """A byte for each dimension. The length is lost, which a cosine does not need."""
    records = np.zeros(len(passages), layout)
    records["key"] = [passage.key for passage in passages]
    for name in ("scope", "group", "kind"):
        records[name] = [number(getattr(passage.row, name)) for passage in passages]
    records["time"] = [passage.row.time for passage in passages]
    peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
    records["values"][:, : vectors.shape[1]] = np.rint(vectors / peaks * 127)
    records["text"] = [passage.checksum for passage in passages]
    records["check"] = _checks(records)
    return records.tobytes()


def blocks(descriptor: int, layout: Layout, start: int, end: int) -> Iterator[Records]:
    size = layout.itemsize
    for at in range(start, end, BLOCK_RECORDS):
        data = os.pread(descriptor, min(BLOCK_RECORDS, end - at) * size, at * size)
        yield np.frombuffer(data, layout, len(data) // size)


def are_intact(records: Records) -> NDArray[np.bool_]:
    """An erased record, which is all zeros, is not."""
    return np.asarray(records["check"] == _checks(records))


def _checks(records: Records) -> NDArray[np.uint32]:
    words = records.view("<u4").reshape(len(records), records.itemsize // 4)
    return np.asarray(words[:, :-1].sum(axis=1, dtype=np.uint32, initial=1))
