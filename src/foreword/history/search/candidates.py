"""The passages that a query finds by words or by meaning, on one scale."""

from typing import NamedTuple

from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.search.source import Filter, Passage

# Unrelated texts reach about this cosine, and a good match about that.
UNRELATED_COSINE = 0.2
GOOD_COSINE = 0.6
MIN_SPREAD = 0.1
# A passage with no vector is taken to match in meaning this much as well as in words.
ASSUMED_MEANING = 0.5


class Candidate(NamedTuple):
    passage: Passage
    words: float  # from 0 to 1
    meaning: float

    @property
    def score(self) -> float:
        return self.words + self.meaning


class Finder:
    def __init__(
        self, index: HistoryIndex, request: Request, query: str, terms: list[str], where: Filter
    ) -> None:
        self.passages: dict[int, Passage] = {}
        self._index = index
        self._meaning = self._index.meaning(request, query, wait=True) if terms else None
        self.words = self._index.words()
        # A word that is rare elsewhere may be on every page of this project.
        self._weights = self.words.weigh(terms, where.scopes)
        self._bm25: dict[int, float] = {}
        self._cosines: dict[int, float] = {}
        self._floor = UNRELATED_COSINE

    def gather(self, where: Filter, limit: int) -> None:
        self._bm25 |= self.words.search(self._weights, where, limit)
        if meaning := self._meaning:
            closest = meaning.among.search(meaning.vector, where, limit)
            self._cosines |= {key: c for key, c in closest.items() if c > UNRELATED_COSINE}
            if len(closest) == limit and not self.passages:
                # A cosine that so many passages reach is no sign of relevance.
                self._floor = max(self._floor, min(closest.values()))
        keys = self._bm25.keys() | self._cosines.keys()
        self.passages |= self._index.passages(keys - self.passages.keys())

    def by_message(self) -> dict[int, Candidate]:
        """Each message's best passage."""
        cosines = self._cosines
        if meaning := self._meaning:
            rest = {key: one.row.scope for key, one in self.passages.items() if key not in cosines}
            cosines = cosines | meaning.among.cosines(meaning.vector, rest)
        best_words = max(self._bm25.values(), default=0) or 1
        spread = max(GOOD_COSINE, self._floor + MIN_SPREAD, *cosines.values()) - self._floor
        found: dict[int, Candidate] = {}
        for key, passage in self.passages.items():
            words = self._bm25.get(key, 0) / best_words
            if key in cosines:
                candidate = Candidate(passage, words, max(cosines[key] - self._floor, 0) / spread)
            else:
                candidate = Candidate(passage, words, words * ASSUMED_MEANING)
            if passage.row.id not in found or candidate.score > found[passage.row.id].score:
                found[passage.row.id] = candidate
        return found
