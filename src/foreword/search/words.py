"""Search by words, over what is on disk and the tail that follows it."""

import heapq
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from foreword.search.segments import Segments, idf
from foreword.search.source import Filter
from foreword.search.tail import Tail

MAX_QUERY_TERMS = 64


class Words(NamedTuple):
    segments: Segments | None
    tail: Tail

    @property
    def size(self) -> int:
        """The number of passages."""
        return sum(part.size for part in self._parts)

    def frequency(self, term: str, within: Filter | None = None) -> int:
        """The number of passages that hold `term`."""
        return sum(part.frequency(term, within) for part in self._parts)

    def weigh(self, terms: Iterable[str], within: Filter | None = None) -> dict[str, float]:
        """The idf of the rarest of `terms` that occur. `within` counts there alone, and is slow."""
        counts = {term: count for term in terms if (count := self.frequency(term))}
        rarest = heapq.nsmallest(MAX_QUERY_TERMS, counts, key=counts.__getitem__)
        if within is None:
            size = self.size
            return {term: idf(counts[term], size) for term in rarest}
        size = sum(part.count(within) for part in self._parts)
        return {term: idf(n, size) for term in rarest if (n := self.frequency(term, within))}

    def affordable(self, weights: Mapping[str, float], postings: int) -> dict[str, float]:
        """The rarest terms that occur this often in all, which bounds the cost of a search."""
        kept = {}
        for term in sorted(weights, key=weights.__getitem__, reverse=True):
            if (postings := postings - self.frequency(term)) < 0:
                break
            kept[term] = weights[term]
        return kept

    def search(self, weights: Mapping[str, float], where: Filter, limit: int) -> dict[int, float]:
        """BM25 by passage key, best first; of equals, the newest."""
        terms = self.tail.terms + (self.segments.state.terms if self.segments else 0)
        scores = self.tail.search(weights, where, terms / (self.size or 1) or 1)
        if self.segments:
            scores |= self.segments.search(weights, where, limit)
        return dict(heapq.nlargest(limit, scores.items(), key=lambda item: item[::-1]))

    @property
    def _parts(self) -> tuple[Segments | Tail, ...]:
        return (self.segments, self.tail) if self.segments else (self.tail,)
