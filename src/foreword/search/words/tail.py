"""The newest rows, in memory. They are searchable at once, and reach the disk in batches."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from foreword.search.source import Filter, Label, Row, Source
from foreword.text import tokens

# BM25's constants, as tantivy has them.
SATURATION = 1.2
LENGTH_WEIGHT = 0.75


class Tail:
    """One thread adds while others search: its lists only grow."""

    def __init__(self, source: Source, last_id: int) -> None:
        self.source = source
        self.last_id = last_id
        self.terms = self.output_size = 0
        self._passages: list[tuple[int, Row, int]] = []  # key, row without its text, length
        self._postings: dict[str, list[tuple[int, int]]] = defaultdict(list)

    @property
    def size(self) -> int:
        return len(self._passages)

    def add(self, row: Row) -> None:
        labels, prefix = row._replace(text=""), self.source.term_prefix(row)
        for passage in row.passages():
            terms = tokens.terms(passage.text)
            position = len(self._passages)
            self._passages.append((passage.key, labels, len(terms)))
            for term, count in Counter(terms).items():
                self._postings[prefix + term].append((position, count))
            self.terms += len(terms)
            self.output_size += bool(prefix)
        self.last_id = row.id

    def frequency(self, term: str, where: Filter | None = None) -> int:
        postings = self._postings.get(term, ())
        if where is None:
            return len(postings)
        return sum(where.allows(self._passages[position][1]) for position, _ in postings)

    def with_all(self, terms: Collection[str], where: Filter) -> list[int]:
        holders = ({position for position, _ in self._postings.get(term, ())} for term in terms)
        found = (self._passages[position] for position in set.intersection(*holders))
        return [key for key, row, _ in found if where.allows(row)]

    def count(self, scopes: Collection[Label]) -> int:
        return sum(row.scope in scopes for _, row, _ in self._passages)

    def search(self, weights: Mapping[str, float], where: Filter, usual: float) -> dict[int, float]:
        """BM25 by passage key. `usual` is the average length of a passage, in terms."""
        scores: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for position, count in self._postings.get(term, ()):
                damping = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * self._passages[position][2] / usual
                scores[position] += (
                    weight * count * (SATURATION + 1) / (count + SATURATION * damping)
                )
        found = ((self._passages[position], score) for position, score in scores.items())
        return {key: score for (key, row, _), score in found if where.allows(row)}
