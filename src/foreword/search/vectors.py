"""Search by meaning. Memory holds one bit a dimension; the best are rescored from the disk."""

import mmap
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreword.search import records
from foreword.search.source import Filter, Label, number
from foreword.text.embeddings import Vector

# Sign bits rank roughly, so this many candidates are rescored for each result that is wanted.
OVERSAMPLING = 4
MIN_RESCORED = 96
# Past this size, the pages that a search touched are handed back after it.
MAX_RESIDENT_BYTES = 16_000_000
MAX_UNSORTED = 8192

Indices = NDArray[np.intp]


class Shelf(NamedTuple):
    """Columns, ordered by scope and then key, so that a scope is one slice, newest last."""

    key: NDArray[np.int64]
    scope: NDArray[np.int64]
    group: NDArray[np.int64]
    kind: NDArray[np.int64]
    time: NDArray[np.float64]
    position: NDArray[np.uint32]  # in the file
    bits: NDArray[np.uint64]  # a row for each 64 dimensions

    def slices(self, scopes: Collection[Label] | None, newest: int | None) -> list[slice]:
        if scopes is None:
            return [slice(0, len(self.key))]
        numbers = list({number(scope) for scope in scopes})
        starts, ends = (self.scope.searchsorted(numbers, side) for side in ("left", "right"))
        return [
            slice(max(start, end - (newest or end)), end)
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]

    def closest(self, part: slice, signs: NDArray[np.uint64], where: Filter, limit: int) -> Indices:
        """By the number of signs that differ."""
        allowed = self._allowed(part, where)
        if len(allowed) > limit:
            distances = np.zeros(len(allowed), np.uint16)
            for row, word in zip(self.bits, signs, strict=True):
                distances += np.bitwise_count(row[part] ^ word)
            distances[~allowed] = np.iinfo(np.uint16).max
            best = distances.argpartition(limit)[:limit]
            return best[allowed[best]] + int(part.start)
        return np.flatnonzero(allowed) + int(part.start)

    def _allowed(self, part: slice, where: Filter) -> NDArray[np.bool_]:
        allowed = np.ones(part.stop - part.start, bool)
        if where.kinds is not None:
            allowed &= _among(self.kind[part], where.kinds)
        if where.groups is not None:
            allowed &= _among(self.group[part], where.groups)
        if where.not_groups:
            allowed &= ~_among(self.group[part], where.not_groups)
        if where.since is not None:
            allowed &= self.time[part] >= where.since
        if where.until is not None:
            allowed &= self.time[part] < where.until
        return allowed


class Vectors:
    """A fixed view of a file of records. `earlier` is a view that saves reading it all again."""

    def __init__(self, path: Path, earlier: "Vectors | None" = None) -> None:
        self.path = path
        kind = records.layout(path)
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            self.stamp = (status.st_ino, status.st_size)
            self._records = status.st_size // kind.itemsize
            if not (earlier and earlier.stamp[0] == status.st_ino and earlier.stamp <= self.stamp):
                earlier = None
            shelves = list(earlier._shelves) if earlier else []
            start = earlier._records if earlier else 0
            added = []
            for block in records.blocks(file.fileno(), kind, start, self._records):
                added.append(_shelf(block, start))
                start += len(block)
            size = self._records * kind.itemsize
            self._map = mmap.mmap(file.fileno(), size, prot=mmap.PROT_READ) if size else None
        # New records join a small shelf, so that the large one is seldom sorted again.
        loose = shelves[1:] + added
        if sum(len(shelf.key) for shelf in loose) > MAX_UNSORTED or not shelves:
            shelves, loose = [], shelves[:1] + loose
        added.clear()
        self._shelves: list[Shelf] = shelves[:1] + ([_merged(loose)] if loose else [])
        self._values = np.frombuffer(self._map or b"", kind)["values"]
        self.size = sum(len(shelf.key) for shelf in self._shelves)

    def keys(self, first: int) -> NDArray[np.int64]:
        later = (shelf.key[shelf.key >= first] for shelf in self._shelves)
        return np.concatenate([np.empty(0, np.int64), *later])

    def search(
        self, query: Vector, where: Filter, limit: int, newest: int | None = None
    ) -> dict[int, float]:
        """Cosines by passage key, best first. `newest` looks at only so many of each scope."""
        signs = _signs(records.quantized(query[None], self._values.shape[1]))[:, 0]
        rescored = max(MIN_RESCORED, OVERSAMPLING * limit)
        found = [
            (shelf, shelf.closest(part, signs, where, rescored))
            for shelf in self._shelves
            for part in shelf.slices(where.scopes, newest)
        ]
        keys, cosines = self._rescore(query, found)
        best = np.argsort(-cosines, kind="stable")[:limit]
        return dict(zip(keys[best].tolist(), cosines[best].tolist(), strict=True))

    def cosines(self, query: Vector, scopes: Mapping[int, Label]) -> dict[int, float]:
        """Of these passage keys, each given with its scope. Those with no vector are left out."""
        by_scope = defaultdict(list)
        for key, scope in scopes.items():
            by_scope[scope].append(key)
        found = []
        for shelf in self._shelves:
            for scope, wanted in by_scope.items():
                part = shelf.slices([scope], None)[0]
                if part.stop > part.start:
                    at = shelf.key[part].searchsorted(wanted).clip(max=part.stop - part.start - 1)
                    found.append((shelf, at[shelf.key[part][at] == wanted] + part.start))
        keys, cosines = self._rescore(query, found)
        return dict(zip(keys.tolist(), cosines.tolist(), strict=True))

    def _rescore(
        self, query: Vector, found: list[tuple[Shelf, Indices]]
    ) -> tuple[NDArray[np.int64], Vector]:
        if not found or self._map is None:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        positions = np.concatenate([shelf.position[at] for shelf, at in found])
        values = self._values[positions, : len(query)].astype(np.float32)
        if len(self._map) > MAX_RESIDENT_BYTES:
            self._map.madvise(mmap.MADV_DONTNEED)
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values)).clip(min=1)
        keys = np.concatenate([shelf.key[at] for shelf, at in found])
        return keys, np.einsum("ij,j->i", values, query) / lengths


def _among(column: NDArray[np.int64], labels: Iterable[Label]) -> NDArray[np.bool_]:
    numbers = [number(label) for label in labels]
    return np.isin(column, numbers, kind="sort")


def _signs(values: NDArray[np.int8]) -> NDArray[np.uint64]:
    return np.packbits(values > 0, axis=1).view(np.uint64).T


def _shelf(block: records.Records, start: int) -> Shelf:
    """Not yet in order. A damaged record is left out, and so is made again."""
    intact = np.flatnonzero(records.are_intact(block))
    columns: list[Any] = [block[name][intact] for name, _ in records.LABELS]
    columns += [(intact + start).astype(np.uint32), _signs(block["values"])[:, intact]]
    return Shelf(*columns)


def _merged(shelves: list[Shelf]) -> Shelf:
    keys = np.concatenate([shelf.key for shelf in shelves])
    order = np.lexsort((keys, np.concatenate([shelf.scope for shelf in shelves])))
    columns = zip(*shelves, strict=True)
    return Shelf(*(np.concatenate(pieces, axis=-1).take(order, axis=-1) for pieces in columns))
