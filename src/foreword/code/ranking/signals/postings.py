"""Looking terms up in the candidates' forward indexes, for all candidates at once."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foreword.code.analysis import forward_index
from foreword.code.analysis.forward_index import MAX_COUNT, ROLE_SHIFT, TERM_SHIFT, Hashes, Role
from foreword.code.ranking.reader import IndexedFile
from foreword.code.ranking.signals import Floats


class Units:
    """The chunks, or the definitions, of several files in one row."""

    def __init__(self, sizes: Sequence[NDArray[np.uint32]]) -> None:
        self.sizes: Floats = np.concatenate(sizes).astype(np.float64)
        self._counts = list(map(len, sizes))
        self.starts = np.cumsum([0, *self._counts[:-1]])

    def of_file(self, values: Floats, number: int) -> Floats:
        return values[self.starts[number] : self.starts[number] + self._counts[number]]

    def best_in_file(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)

    def sum_in_file(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)


class Candidates:
    """The files that are being ranked. Each is known by its position here."""

    def __init__(self, files: Sequence[IndexedFile]) -> None:
        self.files = files
        self.paths = [file.path for file in files]
        self.chunks = Units([file.chunk_sizes for file in files])
        self.definitions = Units([file.definition_sizes for file in files])
        self.name_sizes: Floats = np.concatenate([f.name_sizes for f in files]).clip(min=1) * 1.0

    def look_up(self, by_path: Mapping[str, float]) -> Floats:
        return np.array([by_path.get(path, 0.0) for path in self.paths])

    def first_counts(self, terms: Hashes, role: Role) -> Floats:
        """By file and term, its count in the first unit that has it. Quicker than `Matches`."""
        keys = terms.astype(np.uint64) << TERM_SHIFT | int(role) << ROLE_SHIFT
        found = np.array(
            [f.postings.take(f.postings.searchsorted(keys), mode="clip") for f in self.files]
        )
        return np.where((found ^ keys) >> ROLE_SHIFT, 0.0, found & MAX_COUNT)


class Matches:
    """Where some terms stand in the candidates."""

    def __init__(self, candidates: Candidates, terms: Hashes) -> None:
        files = candidates.files
        self._shape = len(Role), len(files), len(terms)
        if not len(terms):
            self._cells = self._files = self._terms = np.zeros(0, np.intp)
            self._roles = self._units = self._counts = np.zeros(0, np.int64)
            return
        bounds = np.repeat(terms.astype(np.uint64) << TERM_SHIFT, 2)
        bounds[1::2] |= (1 << TERM_SHIFT) - 1
        edges = np.array([file.postings.searchsorted(bounds) for file in files]).reshape(-1, 2)
        # A cell is a file and a term, and has a run of postings.
        lengths = edges[:, 1] - edges[:, 0]
        self._cells = np.repeat(np.arange(len(lengths)), lengths)
        positions = np.arange(len(self._cells)) + (edges[:, 1] - lengths.cumsum())[self._cells]
        self._files, self._terms = np.divmod(self._cells, len(terms))
        cuts = self._files.searchsorted(np.arange(len(files) + 1)).tolist()
        postings = np.concatenate(
            [file.postings[positions[cuts[i] : cuts[i + 1]]] for i, file in enumerate(files)]
        ).view(np.int64)
        self._roles = postings >> ROLE_SHIFT & forward_index.MAX_ROLE
        self._units = postings >> forward_index.UNIT_SHIFT & forward_index.MAX_UNIT
        self._counts = postings & MAX_COUNT

    @cached_property
    def counts(self) -> Floats:
        """By role, file and term."""
        roles, files, terms = self._shape
        places = self._roles * files * terms + self._cells
        sums = np.bincount(places, self._counts, roles * files * terms)
        return np.asarray(sums, np.float64).reshape(self._shape)

    def by_unit(
        self, role: Role, units: Units, weights: Floats, damping: Floats | None = None
    ) -> Floats:
        """The weights of the terms in each unit. With damping, repeats count as in BM25."""
        chosen = np.flatnonzero(self._roles == role)
        places = self._units[chosen] + units.starts[self._files[chosen]]
        gains = weights[self._terms[chosen]]
        if damping is not None:
            gains = gains * self._counts[chosen] / (self._counts[chosen] + damping[places])
        return np.asarray(np.bincount(places, gains, len(units.sizes)), np.float64)
