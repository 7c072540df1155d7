"""Whether a candidate matches at all. Scores cannot tell: the best of a bad lot scores high."""

import math

from foreword.history.search.candidates import Candidate, Finder, Found
from foreword.history.search.query import Query
from foreword.search.words.segments import idf
from foreword.text.embeddings import Embedder

# The cosine that the closest unrelated passage stays under, and its rise with ten times as many.
CHANCE_COSINE, CHANCE_RISE = 0.25, 0.04
# Words convince by themselves from this share of the query, or from this many.
ENOUGH_COVERAGE, ENOUGH_WORDS = 0.5, 3


class Evidence:
    def __init__(self, query: Query, finder: Finder, embedder: Embedder | None) -> None:
        self._query = query
        rarest = idf(1, max(finder.size, 1))
        self._weights = {term: finder.weights.get(term, rarest) for term in query.words}
        self._words: dict[int, list[str]] = {}
        self.has_meaning, self._chance = False, CHANCE_COSINE
        if finder.meaning and embedder:
            # Gibberish gets a vector too, which lies near all other gibberish.
            known = [
                t in finder.weights or embedder.knows(w.spelling) for t, w in query.words.items()
            ]
            self.has_meaning = sum(known) >= len(known) / 2
            vectors = min(finder.size, finder.meaning.among.size)
            self._chance += CHANCE_RISE * math.log10(max(vectors, 1))

    def coverage(self, one: Candidate) -> float:
        """The share of the query's words that it holds, by their rarity."""
        found = sum(self._weights[term] for term in self._words_in(one))
        return found / sum(self._weights.values())

    def is_related(self, one: Candidate) -> bool:
        return (self.has_meaning and one.cosine > self._chance) or bool(self._words_in(one))

    def is_convincing(self, one: Candidate) -> bool:
        """One shared word of several is enough only where meaning gives no second opinion."""
        if not self.has_meaning:
            return self.is_related(one)
        coverage = self.coverage(one)
        return (
            coverage >= ENOUGH_COVERAGE
            or len(self._words_in(one)) >= ENOUGH_WORDS
            or one.cosine > self._chance * (1 - coverage / 2)
        )

    def advantages(self, outputs: Found, prose: Found) -> dict[int, float]:
        """The outputs that hold all the words together, or more of them than any prose does, each
        with its exactness over that of the best prose."""
        best = max(map(self._exactness, prose.values()), default=0)
        said = {term for one in prose.values() for term in self._words_in(one)}

        def is_telling(words: list[str]) -> bool:  # any two common words meet in some file
            return len(words) >= ENOUGH_WORDS or not said.issuperset(words)

        return {
            message: exactness / (best or math.ulp(1))
            for message, one in outputs.items()
            if (exactness := self._exactness(one)) > 1
            or (exactness > best and is_telling(self._words_in(one)))
        }

    def _exactness(self, one: Candidate) -> float:
        """Its coverage, and up to 1 more if all the words stand together."""
        coverage = self.coverage(one)
        return coverage + (coverage == 1 and self._query.closeness(one.passage.text))

    def _words_in(self, one: Candidate) -> list[str]:
        if (key := one.passage.key) not in self._words:
            self._words[key] = self._query.words_in(one.passage.text)
        return self._words[key]
