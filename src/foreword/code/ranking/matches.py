"""Where some terms stand in some files, looked up in their sketches all at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foreword.code.analysis import sketch
from foreword.code.analysis.sketch import Role
from foreword.code.ranking.corpus import Entry

Floats = NDArray[np.float64]


class Matches:
    """Chunks are numbered through all the files; `first_chunks` has where each file's begin."""

    def __init__(self, entries: Sequence[Entry], terms: Sequence[str]) -> None:
        lows = np.array(list(map(sketch.term_hash, terms)), np.uint64) << sketch.TERM_SHIFT
        bounds = np.stack([lows, lows | (1 << sketch.TERM_SHIFT) - 1], axis=1).ravel()
        edges = np.array([entry.postings.searchsorted(bounds) for entry in entries]).reshape(-1, 2)
        lengths = edges[:, 1] - edges[:, 0]
        ends = lengths.cumsum()
        cells = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(cells)) + (edges[:, 1] - ends)[cells]
        cuts = [0, *ends[len(terms) - 1 :: len(terms)].tolist()]
        postings = np.concatenate(
            [entry.postings[positions[cuts[i] : cuts[i + 1]]] for i, entry in enumerate(entries)]
        ).astype(np.int64)

        self.chunk_sizes = np.concatenate([entry.chunk_sizes for entry in entries])
        self.first_chunks = np.cumsum([0, *(len(entry.chunk_sizes) for entry in entries[:-1])])
        self._roles = postings >> sketch.ROLE_SHIFT & sketch.MAX_ROLE
        self._counts = postings & sketch.MAX_COUNT
        files, self._terms = np.divmod(cells, len(terms))
        self._chunks = (postings >> sketch.CHUNK_SHIFT & sketch.MAX_CHUNK) + self.first_chunks[
            files
        ]
        shape = len(Role), len(entries), len(terms)
        # By role, file and term.
        self.counts: Floats = np.bincount(
            self._roles * len(lengths) + cells, self._counts, len(Role) * len(lengths)
        ).reshape(shape)

    def chunk_scores(self, role: Role, weights: Floats, damping: Floats | float = 0.0) -> Floats:
        """The weights of the terms in each chunk. With damping, repeats count as in BM25."""
        chosen = np.flatnonzero(self._roles == role)
        chunks, counts = self._chunks[chosen], self._counts[chosen]
        limit = damping if isinstance(damping, float) else damping[chunks]
        gains = weights[self._terms[chosen]] * counts / (counts + limit)
        return np.bincount(chunks, gains, len(self.chunk_sizes)).astype(np.float64)

    def best_in_file(self, chunk_values: Floats) -> Floats:
        return np.maximum.reduceat(chunk_values, self.first_chunks)

    def sum_in_file(self, chunk_values: Floats) -> Floats:
        return np.add.reduceat(chunk_values, self.first_chunks)
