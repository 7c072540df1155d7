"""The vectors of a work tree's summaries, in memory."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foreword.code.ranking.signals import Signals
from foreword.text.embeddings import Vector

Bytes = NDArray[np.int8]

# No part of a sentence model's unit vector comes near 1, so the scale can be large.
SCALE = 400
SIGNALS = ("meaning of file", "meaning of best part", "meaning of all parts")
RESCORED_ROWS = 96
SHARPNESS = 15  # how much the best parts lead when all are pooled


def quantized(vectors: Vector) -> Bytes:
    return np.asarray((vectors * SCALE).round().clip(-127, 127), np.int8)


class Rows(NamedTuple):
    """One for the file itself, then one for each of its main definitions."""

    values: Bytes
    signs: NDArray[np.uint64]

    @classmethod
    def of(cls, values: Bytes) -> "Rows":
        return cls(values, _signs(values))


class Vectors:
    """It never changes."""

    def __init__(self, identity: str, rows: Mapping[str, Rows]) -> None:
        self.identity = identity  # of the model
        self._rows = rows
        self._paths = list(rows)
        self._ends = np.cumsum([len(own.values) for own in rows.values()])
        self._signs = np.concatenate([own.signs for own in rows.values()]).T.copy()

    def nearest(self, query: Vector, limit: int) -> list[str]:
        """Roughly, by the signs that agree."""
        differing = np.bitwise_count(self._signs ^ _signs(query[None]).T).sum(
            axis=0, dtype=np.uint16
        )
        count = min(RESCORED_ROWS, len(differing))
        best = differing.argpartition(count - 1)[:count]
        owners = self._ends.searchsorted(best, "right")
        offsets = best - self._ends[owners]
        paths = [self._paths[owner] for owner in owners.tolist()]
        rows = [
            self._rows[path].values[at] for path, at in zip(paths, offsets.tolist(), strict=True)
        ]
        order = np.argsort(-(np.array(rows, np.float32) @ query))
        return list(dict.fromkeys(paths[at] for at in order))[:limit]

    def signals(self, query: Vector, paths: Sequence[str]) -> Signals:
        """A file that has no vectors yet counts as an average one."""
        found = np.zeros((3, len(paths)))
        known = np.array([path in self._rows for path in paths])
        if rows := [self._rows[path].values for path in paths if path in self._rows]:
            starts = np.cumsum([0, *map(len, rows[:-1])])
            cosines = np.einsum("ij,j->i", np.concatenate(rows).astype(np.float32), query) / SCALE
            pooled = np.log(np.add.reduceat(np.exp(SHARPNESS * cosines), starts)) / SHARPNESS
            found[:, known] = cosines[starts], np.maximum.reduceat(cosines, starts), pooled
            found[:, ~known] = found[:, known].mean(axis=1, keepdims=True)
        return dict(zip(SIGNALS, found, strict=True))


def _signs(rows: Bytes | Vector) -> NDArray[np.uint64]:
    is_positive = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), bool)
    is_positive[:, : rows.shape[1]] = rows > 0
    return np.packbits(is_positive, axis=1).view(np.uint64)
