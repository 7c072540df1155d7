"""The vectors of a database's rows, in a file."""

from collections.abc import Collection, Sequence

import numpy as np

from foreword.search import embedding
from foreword.search.source import Filter, Passage, Rows
from foreword.search.vectors.file import VectorFile
from foreword.text.embeddings import Embedder, Vector

PAGE_ROWS = 5000


class RowVectors:
    """An `embedding.VectorStore`."""

    def __init__(self, file: VectorFile, rows: Rows, embedder: Embedder) -> None:
        self.embedder = embedder
        self.waiting = 0  # rows that have no vectors yet
        self.file = file
        self._rows = rows
        self._complete = (0, 0)  # the file's inode, and the id up to which no row is missing in it

    def missing(self, after: int) -> list[int]:
        view = self.file.view()
        inode = view.stamp[0] if view else 0
        start = max(after, self._complete[1] if self._complete[0] == inode else 0)
        present = np.sort(view.row_ids(start)) if view else np.empty(0, np.int64)
        ids: list[int] = []
        while page := self._rows.ids_after(start, PAGE_ROWS, embedded=True):
            low, high = present.searchsorted([page[0], page[-1] + 1])
            ids += np.setdiff1d(page, present[low:high]).tolist()
            start = page[-1]
        if not after:
            self._complete, self.waiting = (inode, ids[0] - 1 if ids else start), 0
        self.waiting += len(ids)
        return ids

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        self.waiting -= len(ids)
        return embedding.passages_of(self._rows, ids)

    def add(self, passages: Sequence[Passage], vectors: Vector) -> None:
        with self.file.locked():
            # A row that was forgotten meanwhile must not come back as a vector.
            alive = {row.id for row in self._rows.get({passage.row.id for passage in passages})}
            kept = [at for at, passage in enumerate(passages) if passage.row.id in alive]
            self.file.append([passages[at] for at in kept], vectors[kept])

    def search(
        self, vector: Vector, where: Filter, limit: int, also: Collection[int] = ()
    ) -> dict[int, float]:
        """The cosines of the nearest `limit`, and of the keys in `also` within `where.scopes`."""
        if (view := self.file.view()) is None:
            return {}
        cosines = view.search(vector, where, limit)
        for scope in where.scopes or ():
            cosines |= view.cosines(vector, {key: scope for key in also if key not in cosines})
        return cosines
