"""The passages that a query finds by words or by meaning, on one scale."""

from typing import NamedTuple

from foreword.core.request import Request
from foreword.history.index import OUTPUT, HistoryIndex
from foreword.history.search.query import Query
from foreword.search.source import Filter, Passage

# Unrelated texts reach about this cosine, and a good match about that.
UNRELATED_COSINE = 0.2
GOOD_COSINE = 0.6
# A passage with no vector is taken to match in meaning this much as well as in words.
ASSUMED_MEANING = 0.5


class Candidate(NamedTuple):
    passage: Passage
    words: float  # from 0 to 1
    meaning: float
    cosine: float  # 0 if it has no vector

    @property
    def score(self) -> float:
        return self.words + self.meaning

    @property
    def is_output(self) -> bool:
        return self.passage.row.kind in OUTPUT


Found = dict[int, Candidate]  # by message


class Finder:
    def __init__(self, index: HistoryIndex, request: Request, query: Query, where: Filter) -> None:
        self.passages: dict[int, Passage] = {}
        self._index = index
        self.meaning = index.meaning(request, query.text, wait=True)
        self.words = index.words()
        self.size = self.words.count(where.scopes)
        # A word that is rare elsewhere may be on every page of this project.
        self.weights = self.words.weigh(query.terms, where.scopes)
        self._bm25: dict[int, float] = {}
        self._cosines: dict[int, float] = {}

    def gather(self, where: Filter, limit: int, output_limit: int) -> None:
        """Prose is searched by itself too, or a few dumps of files would take all its places."""
        self._bm25 |= self.words.search(self.weights, where, output_limit)
        self._bm25 |= self.words.prose.search(self.weights, where, limit)
        if meaning := self.meaning:
            closest = meaning.among.search(meaning.vector, where, limit)
            self._cosines |= {key: c for key, c in closest.items() if c > UNRELATED_COSINE}
        keys = self._bm25.keys() | self._cosines.keys()
        self.passages |= self._index.passages(keys - self.passages.keys())

    def by_message(self) -> Found:
        """Each message's best passage."""
        cosines = self._cosines
        if meaning := self.meaning:
            rest = {key: one.row.scope for key, one in self.passages.items() if key not in cosines}
            cosines = cosines | meaning.among.cosines(meaning.vector, rest)
        best_words = max(self._bm25.values(), default=0) or 1
        spread = max([GOOD_COSINE, *cosines.values()]) - UNRELATED_COSINE
        found: Found = {}
        for key, passage in self.passages.items():
            words, cosine = self._bm25.get(key, 0) / best_words, cosines.get(key)
            if cosine is None:
                closeness = words * ASSUMED_MEANING
            else:
                closeness = max(cosine - UNRELATED_COSINE, 0) / spread
            candidate = Candidate(passage, words, closeness, cosine or 0)
            if passage.row.id not in found or candidate.score > found[passage.row.id].score:
                found[passage.row.id] = candidate
        return found
