"""Search by meaning. Sign bits in memory choose candidates, which are rescored from the disk."""

import os
import weakref
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foreword.search.source import Filter, Label
from foreword.search.vectors import sign_bits, vector_file
from foreword.search.vectors.sign_bits import Indices, Table
from foreword.text.embeddings import Vector

# Sign bits rank roughly, so this many candidates are rescored for each result that is wanted.
OVERSAMPLING = 4
MIN_RESCORED = 48
SMALL_SHARE = 1 / 16


class Vectors:
    """A fixed view of a file of records. `earlier` is a view that saves reading it all again."""

    def __init__(self, path: Path, earlier: "Vectors | None" = None) -> None:
        self.path = path
        self._kind = vector_file.layout(path)
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        status = os.fstat(self._file)
        self.stamp: tuple[int, int] = (status.st_ino, status.st_size)
        self._records: int = status.st_size // self._kind.itemsize
        self._tables: list[Table]
        if earlier and earlier.stamp[0] == status.st_ino and earlier.stamp <= self.stamp:
            added = sign_bits.read(self._file, self._kind, earlier._records, self._records)
            # New records join a small table, so that the large one is seldom sorted again.
            large, *small = earlier._tables
            added = sign_bits.merged(small[0], added) if small else added
            is_small = len(added.key) < len(large.key) * SMALL_SHARE
            self._tables = [large, added] if is_small else [sign_bits.merged(large, added)]
        else:
            self._tables = [sign_bits.read(self._file, self._kind, 0, self._records)]
        self.size = sum(len(table.key) for table in self._tables)

    def keys(self, first: int) -> NDArray[np.int64]:
        return np.concatenate([table.key[table.key >= first] for table in self._tables])

    def search(
        self, query: Vector, where: Filter, limit: int, newest: int | None = None
    ) -> dict[int, float]:
        """Cosines by passage key, best first. `newest` looks at only so many of each scope."""
        padded = np.zeros((1, *self._kind["values"].shape), np.float32)
        padded[0, : len(query)] = query
        signs = sign_bits.signs(padded)[:, 0]
        rescored = max(MIN_RESCORED, OVERSAMPLING * limit)
        found = [
            (table, table.closest(part, signs, where, rescored))
            for table in self._tables
            for part in table.slices(where.scopes, newest)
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
        for table in self._tables:
            for scope, wanted in by_scope.items():
                for part in table.slices([scope], None):
                    at = table.key[part].searchsorted(wanted).clip(max=part.stop - part.start - 1)
                    found.append((table, at[table.key[part][at] == wanted] + part.start))
        keys, cosines = self._rescore(query, found)
        return dict(zip(keys.tolist(), cosines.tolist(), strict=True))

    def _rescore(
        self, query: Vector, found: list[tuple[Table, Indices]]
    ) -> tuple[NDArray[np.int64], Vector]:
        if not found:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        positions = np.concatenate([table.position[at] for table, at in found])
        # Read, not mapped: a few scattered pages would make most of the file resident.
        size = self._kind.itemsize
        data = b"".join([os.pread(self._file, size, at * size) for at in positions.tolist()])
        values = np.frombuffer(data, self._kind)["values"][:, : len(query)].astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values)).clip(min=1)
        keys = np.concatenate([table.key[at] for table, at in found])
        return keys, np.einsum("ij,j->i", values, query) / lengths
