"""Search by words, over what is on disk and the tail that follows it."""

import heapq
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from foreword.search.source import OUTPUT_PREFIX, Filter, Label
from foreword.search.words.segments import Segments, idf
from foreword.search.words.tail import Tail
from foreword.text import tokens

MAX_READ_TERMS = 256
MAX_QUERY_TERMS = 64
MAX_POSTINGS = 15_000
MOST_OF_INDEX = 0.9


class Words(NamedTuple):
    segments: Segments | None
    tail: Tail
    has_output: bool = False  # whether machine output is searched and counted too

    @property
    def prose(self) -> "Words":
        return Words(self.segments, self.tail)

    @property
    def size(self) -> int:
        """The number of passages."""
        size, output = self.tail.size, self.tail.output_size
        if self.segments:
            size, output = size + self.segments.size, output + self.segments.output_size
        return size if self.has_output else size - output

    def count(self, scopes: Collection[Label] | None) -> int:
        """The number of passages in these scopes."""
        return self.size if scopes is None else sum(layer.count(scopes) for layer in self._layers)

    def frequency(self, term: str, within: Filter | None = None) -> int:
        """The number of passages that hold `term`."""
        count = 0
        for layer in self._layers:
            count += layer.frequency(term, within)
            if self.has_output:
                count += layer.frequency(OUTPUT_PREFIX + term, within)
        return count

    def weigh(
        self, terms: Iterable[str], scopes: Collection[Label] | None = None
    ) -> dict[str, float]:
        """The idf of the `terms` that occur, rarest first. With `scopes`, counted there alone."""
        counts = {term: count for term in terms if (count := self.frequency(term))}
        rarest = heapq.nsmallest(MAX_QUERY_TERMS, counts, key=counts.__getitem__)
        size = self.count(scopes)
        if size < MOST_OF_INDEX * self.size:
            counts = {term: self.frequency(term, Filter(scopes)) for term in rarest}
        else:  # counting apart is slow, and would change little
            size = self.size
        return {term: idf(counts[term], size) for term in rarest if counts[term]}

    def best(self, text: str, where: Filter, limit: int) -> dict[int, float]:
        """Like `search`, by the rarest words of a text, at a cost that no index can raise."""
        weights = self.weigh(tokens.query_terms(text)[:MAX_READ_TERMS])
        kept: dict[str, float] = {}
        postings = 0
        for term, weight in weights.items():
            postings += self.frequency(term)
            if kept and postings > MAX_POSTINGS:
                break
            kept[term] = weight
        return self.search(kept, where, limit)

    def search(self, weights: Mapping[str, float], where: Filter, limit: int) -> dict[int, float]:
        """BM25 by passage key, best first; of equals, the newest."""
        if self.has_output:
            weights = {**weights, **{OUTPUT_PREFIX + term: w for term, w in weights.items()}}
        elif where.kinds is not None:  # terms with no prefix rule these out already, at no cost
            where = where._replace(kinds={*where.kinds, *self.tail.source.output_kinds})
        terms = self.tail.terms + (self.segments.terms if self.segments else 0)
        usual_length = terms / (sum(layer.size for layer in self._layers) or 1)
        scores = self.tail.search(weights, where, usual_length or 1)
        if self.segments:
            scores |= self.segments.search(weights, where, limit)
        return dict(heapq.nlargest(limit, scores.items(), key=lambda item: item[::-1]))

    def with_all(self, terms: Collection[str], where: Filter, limit: int) -> list[int]:
        """The keys of some passages of prose that hold every one of `terms`."""
        if not (terms and all(map(self.frequency, terms))):
            return []
        on_disk = self.segments.with_all(terms, where, limit) if self.segments else []
        return sorted(self.tail.with_all(terms, where))[-limit:] + on_disk

    @property
    def _layers(self) -> tuple[Segments | Tail, ...]:
        return (self.segments, self.tail) if self.segments else (self.tail,)
