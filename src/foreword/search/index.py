"""An index over SQL rows, by words and by meaning. It is derived, and repairs itself.

Searching writes nothing. `search.upkeep` does the writing, from any process.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from foreword.search.passages import row_of
from foreword.search.source import Filter, Passage, Rows, Source
from foreword.search.vectors import Vectors, vector_file
from foreword.search.words import Words, files
from foreword.search.words.segments import Segments, Unreadable
from foreword.search.words.tail import Tail
from foreword.storage.database import Store
from foreword.storage.scratch import scratch_folder
from foreword.text.embeddings import Embedder, Vector

# With more than this in memory, the tail is due to be written.
TAIL_PASSAGES = 300
# A search by meaning looks at this many of a scope's newest passages.
MAX_VECTORS = 100_000
CROWD_RANK = 7
LARGE_PASSAGES = 5000
# A candidate stands out if it scores this many times the last one, or is among the very first.
WORDS_LEAD, MEANING_LEAD = 1.25, 1.15
MIN_LEADERS = 2


class Hit(NamedTuple):
    passage: Passage
    bm25: float = 0  # 0 where only its meaning found it
    cosine: float | None = None  # None where it has no vector yet
    crowd: float = 0  # the cosine that the also-rans of its search reach


class Meaning(NamedTuple):
    vector: Vector  # of a query
    among: Vectors


class Index:
    def __init__(self, home: Path, store: Store, source: Source) -> None:
        self.home = home
        self.folder = home / "search" / source.name
        self.store = store
        self.source = source
        self.rows = Rows(store, source)
        self.is_damaged = self.is_verified = False
        self.unembedded = 0  # rows that wait for their vectors
        self._state_file = self.folder / files.STATE_FILE
        self._following = threading.Lock()
        self._loading = threading.Lock()
        self._words: tuple[object, Words] | None = None
        self._vectors: Vectors | None = None

    def search(
        self, query: str, meaning: Meaning | None, where: Filter, limit: int, thrifty: bool = False
    ) -> list[Hit]:
        """The best `limit` of the prose by words and by meaning, unranked, at a bounded cost.

        It searches what `words` last took in. Reading and judging a passage cost more than finding
        it, so in a large index `thrifty` leaves out those that are no better than chance.
        """
        words = self.words(fresh=False).prose
        scores = words.best(query, where, limit)
        cosines = meaning.among.search(meaning.vector, where, limit, MAX_VECTORS) if meaning else {}
        crowd = next(islice(cosines.values(), CROWD_RANK, None), 0)
        keys = [*scores, *cosines]
        if thrifty and words.size > LARGE_PASSAGES:
            keys = _leaders(scores, limit, WORDS_LEAD) + _leaders(cosines, limit, MEANING_LEAD)
        passages = self.passages(keys)
        if meaning:
            others = {key: one.row.scope for key, one in passages.items() if key not in cosines}
            cosines |= meaning.among.cosines(meaning.vector, others)
        return [Hit(p, scores.get(key, 0), cosines.get(key), crowd) for key, p in passages.items()]

    def passages(self, keys: Iterable[int]) -> dict[int, Passage]:
        """Read from the database, so that a deleted row is never a result."""
        wanted = list(keys)
        rows = self.rows.get({row_of(key) for key in wanted})
        found = {passage.key: passage for row in rows for passage in row.passages()}
        return {key: found[key] for key in wanted if key in found}

    def words(self, fresh: bool = True, limit: float = TAIL_PASSAGES * 2) -> Words:
        """`fresh` first takes new rows into the tail, until that holds `limit` passages."""
        if not fresh and (known := self._words) and known[0] == _stamp(self._state_file):
            return known[1]
        with self._following:
            stamp = _stamp(self._state_file)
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

    def vectors(self, embedder: Embedder) -> Vectors | None:
        """Those that this model made, if any."""
        path = vector_file.file_for(self.folder, embedder.identity)
        with self._loading:
            earlier = self._vectors if self._vectors and self._vectors.path == path else None
            try:
                status = path.stat()
                if earlier is None or earlier.stamp != (status.st_ino, status.st_size):
                    self._vectors = Vectors(path, earlier)
            except FileNotFoundError:
                self._vectors = None
            return self._vectors

    def distrust(self) -> None:
        """Stop using the words on disk. The next `upkeep.catch_up` makes them anew."""
        self.is_damaged, self._words = True, None

    def _open(self) -> Words:
        has_output = bool(self.source.output_kinds)
        state = None if self.is_damaged else files.read_state(self.folder, self.rows)
        if state is not None:
            with suppress(Unreadable, OSError), self._openable(self.folder / state.folder) as path:
                found = Segments(path, state, self.distrust)
                return Words(found, Tail(self.source, state.last_id), has_output)
        return Words(None, Tail(self.source, 0), has_output)

    @contextmanager
    def _openable(self, folder: Path) -> Iterator[Path]:
        if not self.store.read_only:
            yield folder
            return
        with scratch_folder() as links:
            for path in folder.iterdir():
                if path.suffix != ".lock":
                    Path(links, path.name).symlink_to(path)
            yield Path(links)


def _leaders(ranked: dict[int, float], limit: int, lead: float) -> list[int]:
    if len(ranked) < limit:
        return list(ranked)
    least = lead * min(ranked.values())
    return [key for at, key in enumerate(ranked) if at < MIN_LEADERS or ranked[key] >= least]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
