"""What memory holds of vectors: their labels, and one bit for each dimension."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreword.search import records
from foreword.search.source import Filter, Label, number

Indices = NDArray[np.intp]

FOLDS = 16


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
            best = _smallest(distances, limit)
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


def signs(values: NDArray[np.int8]) -> NDArray[np.uint64]:
    return np.packbits(values > 0, axis=1).view(np.uint64).T


def read(descriptor: int, kind: np.dtype[np.void], start: int, end: int) -> Shelf:
    """A damaged record is left out, and so is made again."""
    columns: list[Any] = [np.empty(end - start, type_) for _, type_ in records.LABELS]
    columns.append(np.empty(end - start, np.uint32))
    columns.append(np.empty((kind["values"].shape[0] // 64, end - start), np.uint64))
    count = 0
    for block in records.blocks(descriptor, kind, start, end):
        intact = np.flatnonzero(records.are_intact(block))
        pieces = [block[name][intact] for name, _ in records.LABELS]
        pieces += [intact + start, signs(block["values"])[:, intact]]
        for column, piece in zip(columns, pieces, strict=True):
            column[..., count : count + len(intact)] = piece
        start, count = start + len(block), count + len(intact)
    return _ordered(Shelf(*(column[..., :count] for column in columns)))


def merged(first: Shelf, second: Shelf) -> Shelf:
    pairs: Iterable[Any] = zip(first, second, strict=True)
    return _ordered(Shelf(*(np.concatenate(pair, axis=-1) for pair in pairs)))


def _ordered(shelf: Shelf) -> Shelf:
    """In place, a column at a time, so that a large shelf is never in memory twice."""
    order = np.lexsort((shelf.key, shelf.scope))
    columns: list[Any] = [*shelf[:-1], *shelf.bits]
    for column in columns:
        column[:] = column[order]
    return shelf


def _smallest(distances: NDArray[np.uint16], limit: int) -> Indices:
    """Folding the array first gives a bound that few pass, at a fraction of a partition's cost."""
    folded = distances[: len(distances) // FOLDS * FOLDS].reshape(FOLDS, -1)
    if folded.shape[1] <= limit:
        return distances.argpartition(limit)[:limit]
    near = np.flatnonzero(distances <= np.partition(folded.min(axis=0), limit)[limit])
    return near[distances[near].argpartition(limit)[:limit]]


def _among(column: NDArray[np.int64], labels: Iterable[Label]) -> NDArray[np.bool_]:
    return np.isin(column, [number(label) for label in labels], kind="sort")
