"""Searching vectors. Sign bits in memory choose candidates, which are rescored from the disk."""

import os
import weakref
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foreword.search.passages import POSITION_BITS
from foreword.search.source import Filter, Label
from foreword.search.vectors import sign_bits
from foreword.search.vectors.records import Layout, Records
from foreword.search.vectors.sign_bits import Indices, Table
from foreword.text.embeddings import Vector

Keys = NDArray[np.int64]

# Sign bits rank roughly, so this many candidates are rescored for each result that is wanted.
OVERSAMPLING = 4
MIN_RESCORED = 48
SMALL_SHARE = 1 / 16


class VectorView:
    """What a file held at one time. `earlier` is a view that saves reading it all again."""

    def __init__(self, path: Path, layout: Layout, earlier: "VectorView | None" = None) -> None:
        self._layout = layout
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        status = os.fstat(file := self._file.fileno())
        self.stamp: tuple[int, int] = (status.st_ino, status.st_size)
        self.records: int = status.st_size // layout.itemsize  # erased and damaged ones too
        self.tables: list[Table]
        if earlier and earlier.stamp[0] == status.st_ino and earlier.stamp <= self.stamp:
            added = sign_bits.read(file, layout, earlier.records, self.records)
            # New records join a small table, so that the large one is seldom sorted again.
            large, *small = earlier.tables
            added = sign_bits.merged(small[0], added) if small else added
            is_small = len(added.key) < len(large.key) * SMALL_SHARE
            self.tables = [large, added] if is_small else [sign_bits.merged(large, added)]
        else:
            self.tables = [sign_bits.read(file, layout, 0, self.records)]

    @property
    def size(self) -> int:
        return sum(len(table.key) for table in self.tables)

    def row_ids(self, after: int = 0) -> Keys:
        first = (after + 1) << POSITION_BITS
        return np.concatenate([t.key[t.key >= first] for t in self.tables]) >> POSITION_BITS

    def positions(self, row_ids: Collection[int]) -> Indices:
        """Where the records of these rows are in the file."""
        return np.concatenate([t.position[t.of_rows(row_ids)] for t in self.tables]).astype(np.intp)

    def drop(self, row_ids: Collection[int]) -> None:
        self.tables = [table.select(~table.of_rows(row_ids)) for table in self.tables]

    def search(
        self, query: Vector, where: Filter, limit: int, newest: int | None = None
    ) -> dict[int, float]:
        """Cosines by passage key, best first. `newest` looks at only so many of each scope."""
        keys, cosines = self.nearest(query, where, max(MIN_RESCORED, OVERSAMPLING * limit), newest)
        return dict(zip(keys[:limit].tolist(), cosines[:limit].tolist(), strict=True))

    def nearest(
        self, query: Vector, where: Filter, count: int, newest: int | None = None
    ) -> tuple[Keys, Vector]:
        """About `count` keys whose signs agree most, with their cosines, best first."""
        padded = np.zeros((1, *self._layout["values"].shape), np.float32)
        padded[0, : len(query)] = query
        signs = sign_bits.signs(padded)[:, 0]
        found = [
            (table, table.closest(span, signs, where, count))
            for table in self.tables
            for span in table.slices(where.scopes, newest)
        ]
        keys, cosines = self._rescore(query, found)
        order = np.argsort(-cosines, kind="stable")
        return keys[order], cosines[order]

    def cosines(self, query: Vector, scopes: Mapping[int, Label]) -> dict[int, float]:
        """Of these passage keys, each given with its scope. Those with no vector are left out."""
        by_scope = defaultdict(list)
        for key, scope in scopes.items():
            by_scope[scope].append(key)
        keys, cosines = self.look_up(query, {s: np.array(own) for s, own in by_scope.items()})
        return dict(zip(keys.tolist(), cosines.tolist(), strict=True))

    def look_up(self, query: Vector, by_scope: Mapping[Label, Keys]) -> tuple[Keys, Vector]:
        found = []
        for table in self.tables:
            for scope, wanted in by_scope.items():
                for span in table.slices([scope], None):
                    at = table.key[span].searchsorted(wanted).clip(max=span.stop - span.start - 1)
                    found.append((table, at[table.key[span][at] == wanted] + span.start))
        return self._rescore(query, found)

    def read(self, positions: Indices) -> Records:
        """Read, not mapped: a few scattered pages would make most of the file resident."""
        runs: list[list[int]] = []  # of neighbouring records, each as a start and an end
        for at in positions.tolist():
            if runs and runs[-1][1] == at:
                runs[-1][1] += 1
            else:
                runs.append([at, at + 1])
        file, size = self._file.fileno(), self._layout.itemsize
        data = [os.pread(file, (end - start) * size, start * size) for start, end in runs]
        return np.frombuffer(b"".join(data), self._layout)

    def _rescore(self, query: Vector, found: list[tuple[Table, Indices]]) -> tuple[Keys, Vector]:
        if not found:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        records = self.read(np.concatenate([table.position[at] for table, at in found]))
        values = records["values"][:, : len(query)].astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values)).clip(min=1)
        keys = np.concatenate([table.key[at] for table, at in found])
        return keys, np.einsum("ij,j->i", values, query) / lengths
