"""An index over SQL rows, by words and by meaning. It is derived, and repairs itself.

Searching writes nothing. `search.upkeep` does the writing, from any process.
"""

import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from foreword.search import deletions
from foreword.search.passages import row_of
from foreword.search.source import Filter, Passage, Rows, Source
from foreword.search.vectors.file import VectorFile, path_for, paths_in
from foreword.search.vectors.rows import RowVectors
from foreword.search.vectors.view import VectorView
from foreword.search.words import Words, shards
from foreword.search.words.segments import Segments, Unreadable
from foreword.search.words.shards import Shards
from foreword.search.words.tail import Tail
from foreword.storage.database import Store
from foreword.text.embeddings import Embedder, Vector

# With more than this in memory, the tail is due to be written.
TAIL_PASSAGES = 300
# A search by meaning looks at this many of a scope's newest passages.
MAX_VECTORS = 100_000
# Few passages are relevant, so the cosine at this rank shows what chance reaches.
BASELINE_RANK = 7
LARGE_PASSAGES = 5000
# A candidate stands out if it scores this many times the last one, or is among the very first.
WORDS_MARGIN, MEANING_MARGIN = 1.25, 1.15
ALWAYS_KEPT = 2


class Hit(NamedTuple):
    passage: Passage
    bm25: float = 0  # 0 where only its meaning found it
    cosine: float | None = None  # None where it has no vector yet
    baseline: float = 0  # the cosine that unrelated passages reach in the same search


class Meaning(NamedTuple):
    vector: Vector  # of a query
    among: VectorView


class Index:
    def __init__(self, home: Path, store: Store, source: Source) -> None:
        self.home = home
        self.folder = home / "search" / source.name
        self.store = store
        self.source = source
        self.rows = Rows(store, source)
        self.is_damaged = self.is_verified = False
        self.versions = shards.folder_for(self.folder)
        self._following = threading.Lock()
        self._words: tuple[object, Words] | None = None
        self._vectors: RowVectors | None = None

    def search(
        self, query: str, meaning: Meaning | None, where: Filter, limit: int, prune: bool = False
    ) -> list[Hit]:
        """The best `limit` of the prose by words and by meaning, unranked, at a bounded cost.

        It searches what `words` last took in. Reading and judging a passage cost more than finding
        it, so in a large index `prune` leaves out those that are no better than chance.
        """
        words = self.words(fresh=False).prose
        scores = words.best(query, where, limit)
        cosines = meaning.among.search(meaning.vector, where, limit, MAX_VECTORS) if meaning else {}
        baseline = next(islice(cosines.values(), BASELINE_RANK, None), 0)
        keys = [*scores, *cosines]
        if prune and words.size > LARGE_PASSAGES:
            keys = _outstanding(scores, limit, WORDS_MARGIN)
            keys += _outstanding(cosines, limit, MEANING_MARGIN)
        passages = self.passages(keys)
        if meaning:
            others = {key: one.row.scope for key, one in passages.items() if key not in cosines}
            cosines |= meaning.among.cosines(meaning.vector, others)
        return [
            Hit(p, scores.get(key, 0), cosines.get(key), baseline) for key, p in passages.items()
        ]

    def passages(self, keys: Iterable[int]) -> dict[int, Passage]:
        """Read from the database, so that a deleted row is never a result."""
        wanted = list(keys)
        rows = self.rows.get({row_of(key) for key in wanted})
        found = {passage.key: passage for row in rows for passage in row.passages()}
        return {key: found[key] for key in wanted if key in found}

    def words(self, fresh: bool = True, limit: float = TAIL_PASSAGES * 2) -> Words:
        """`fresh` first takes new rows into the tail, until that holds `limit` passages."""
        if not fresh and (known := self._words) and known[0] == self.versions.stamp():
            return known[1]
        with self._following:
            stamp = self.versions.stamp()
            known = self._words
            if known is None or known[0] != stamp:
                known, fresh = (stamp, self._open()), True
                self._words = known
            words = known[1]
            if fresh and words.tail.size < limit:
                for row in chain.from_iterable(self.rows.after(words.tail.last_id)):
                    words.tail.add(row)
                    if words.tail.size >= limit:
                        break
            return words

    def checksums(self, keys: Iterable[int]) -> dict[int, int]:
        return {key: passage.checksum for key, passage in self.passages(keys).items()}

    def vectors(self, embedder: Embedder) -> VectorView | None:
        """Those that this model made, if any."""
        return self.vector_store(embedder).file.view()

    def vector_store(self, embedder: Embedder) -> RowVectors:
        if (store := self._vectors) is None or store.embedder.identity != embedder.identity:
            file = VectorFile(path_for(self.folder, embedder.identity))
            store = self._vectors = RowVectors(file, self.rows, embedder)
        return store

    def vector_files(self) -> list[VectorFile]:
        """Of any model, loaded or not."""
        in_use = {self._vectors.file.path: self._vectors.file} if self._vectors else {}
        return [in_use.get(path) or VectorFile(path) for path in paths_in(self.folder)]

    def distrust(self, version: Shards) -> None:
        """Stop using the words on disk. The next `upkeep.catch_up` makes them anew."""
        # A version that has just been superseded cannot be read either, and that is no damage.
        latest = self.versions.load()
        self.is_damaged, self._words = latest is None or latest.folder == version.folder, None

    def _open(self) -> Words:
        has_output = bool(self.source.output_kinds)
        version = None if self.is_damaged else self.versions.load()
        if version and self._is_of_this_database(version):
            with suppress(Unreadable, OSError):
                found = Segments(version, self.store.read_only, self.distrust)
                return Words(found, Tail(self.source, found.last_id), has_output)
        return Words(None, Tail(self.source, 0), has_output)

    def _is_of_this_database(self, version: Shards) -> bool:
        if not version.manifest:
            return True
        last = version.manifest[-1]
        if rows := self.rows.get([last.last_id]):
            return rows[0].checksum == last.last_checksum
        return deletions.read(self.folder).reach(last.last_id - 1, last.last_id)


def _outstanding(ranked: dict[int, float], limit: int, margin: float) -> list[int]:
    if len(ranked) < limit:
        return list(ranked)
    least = margin * min(ranked.values())
    return [key for at, key in enumerate(ranked) if at < ALWAYS_KEPT or ranked[key] >= least]
