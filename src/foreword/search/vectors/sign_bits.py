"""What memory holds of vectors: their labels, and one bit for each dimension."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreword.search.passages import POSITION_BITS
from foreword.search.source import Filter, Label, number
from foreword.search.vectors import records

Indices = NDArray[np.intp]

FOLDS = 16
FEW_LABELS = 8  # comparing with each costs less than starting `np.isin`


class Table(NamedTuple):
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
            if end > start
        ]

    def of_rows(self, ids: Collection[int]) -> NDArray[np.bool_]:
        return np.isin(self.key >> POSITION_BITS, list(ids))

    def select(self, mask: NDArray[np.bool_]) -> "Table":
        columns: Iterable[Any] = self
        return Table(*(np.compress(mask, c, axis=-1) for c in columns)) if not mask.all() else self

    def closest(self, span: slice, signs: NDArray[np.uint64], where: Filter, limit: int) -> Indices:
        """By the number of signs that differ."""
        if span.stop - span.start <= 2 * limit:
            return self._allowed(np.arange(span.start, span.stop), where)
        distances = np.zeros(span.stop - span.start, np.uint16)
        for row, word in zip(self.bits, signs, strict=True):
            distances += np.bitwise_count(row[span] ^ word)
        # Most filters let most rows through, so the nearest are tried before all are tested.
        best = self._allowed(_smallest(distances, 2 * limit) + span.start, where)
        if len(best) < limit:
            allowed = self._allowed(np.arange(span.start, span.stop), where)
            best = allowed[_smallest(distances[allowed - span.start], limit)]
        return best[:limit]

    def _allowed(self, rows: Indices, where: Filter) -> Indices:
        if where.kinds is not None:
            rows = rows[_among(self.kind[rows], where.kinds)]
        if where.groups is not None:
            rows = rows[_among(self.group[rows], where.groups)]
        if where.not_groups:
            rows = rows[~_among(self.group[rows], where.not_groups)]
        if where.since is not None:
            rows = rows[self.time[rows] >= where.since]
        if where.until is not None:
            rows = rows[self.time[rows] < where.until]
        return rows


def signs(values: NDArray[np.number]) -> NDArray[np.uint64]:
    return np.packbits(values > 0, axis=1).view(np.uint64).T


def read(descriptor: int, layout: records.Layout, start: int, end: int) -> Table:
    """An erased or damaged record is left out."""
    columns: list[Any] = [np.empty(end - start, type_) for _, type_ in records.LABELS]
    columns.append(np.empty(end - start, np.uint32))
    columns.append(np.empty((layout["values"].shape[0] // 64, end - start), np.uint64))
    count = 0
    for block in records.blocks(descriptor, layout, start, end):
        intact = np.flatnonzero(records.are_intact(block))
        pieces = [block[name][intact] for name, _ in records.LABELS]
        pieces += [intact + start, signs(block["values"])[:, intact]]
        for column, piece in zip(columns, pieces, strict=True):
            column[..., count : count + len(intact)] = piece
        start, count = start + len(block), count + len(intact)
    return _ordered(Table(*(column[..., :count] for column in columns)))


def merged(first: Table, second: Table) -> Table:
    pairs: Iterable[Any] = zip(first, second, strict=True)
    return _ordered(Table(*(np.concatenate(pair, axis=-1) for pair in pairs)))


def _ordered(table: Table) -> Table:
    """In place, a column at a time, so that a large table is never in memory twice."""
    order = np.lexsort((table.key, table.scope))
    columns: list[Any] = [*table[:-1], *table.bits]
    for column in columns:
        column[:] = column[order]
    return table


def _smallest(distances: NDArray[np.uint16], limit: int) -> Indices:
    """In order. Folding first gives a bound that few pass, at a fraction of a partition's cost."""
    folded = distances[: len(distances) // FOLDS * FOLDS].reshape(FOLDS, -1)
    if folded.shape[1] <= limit:
        return distances.argsort(kind="stable")[:limit]
    near = np.flatnonzero(distances <= np.partition(folded.min(axis=0), limit)[limit])
    return near[distances[near].argsort(kind="stable")[:limit]]


def _among(column: NDArray[np.int64], labels: Collection[Label]) -> NDArray[np.bool_]:
    numbers = np.array([number(label) for label in labels], np.int64)
    if len(numbers) > FEW_LABELS:
        return np.isin(column, numbers, kind="sort")
    return np.asarray((column == numbers[:, None]).any(axis=0))
