"""Searching the words that are on disk, in tantivy."""

import math
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from foreword.errors import ForewordError
from foreword.search.source import Filter, Label, number
from foreword.search.words.files import SCHEMA, State

IDLE_SECONDS = 5
MAX_CACHED_TERMS = 10_000
# A set query takes long to build, and pays only for more labels than this.
MAX_LISTED_LABELS = 8

Clause = tuple[Occur, Query]


class Unreadable(ForewordError):
    pass


class Guard:
    """Tantivy meets damaged files with a ValueError or a panic."""

    def __init__(self, on_damage: Callable[[], None]) -> None:
        self._on_damage = on_damage

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        if kind and (kind is ValueError or kind.__name__ == "PanicException"):
            self._on_damage()
            raise Unreadable("a search index was damaged and is being rebuilt") from error


class Segments:
    """A view of what had been committed when it was opened."""

    def __init__(self, folder: Path, state: State, on_damage: Callable[[], None]) -> None:
        self.state = state
        self._frequencies: dict[str, int] = {}
        self._guard = Guard(on_damage)
        self._folder = folder
        self._searcher: tantivy.Searcher | None = None
        self.size = -1
        with self._guard:
            self._open()

    def close_if_idle(self) -> None:
        """Tantivy polls an open index twice a second, whatever its reload policy."""
        if time.monotonic() - self._used_at > IDLE_SECONDS:
            self._searcher = None

    def _open(self) -> tantivy.Searcher:
        self._used_at = time.monotonic()
        if searcher := self._searcher:
            return searcher
        index = tantivy.Index.open(str(self._folder))
        index.config_reader("manual")
        searcher = index.searcher()
        if searcher.num_docs != self.size:
            self._scopes, self._kinds = (
                {label for label, _ in searcher.terms_with_prefix("labels", prefix)}
                for prefix in "sk"
            )
            self.size, self._frequencies = searcher.num_docs, {}
        self._searcher = searcher
        return searcher

    def frequency(self, term: str, where: Filter | None = None) -> int:
        if (everywhere := self._frequencies.get(term)) is None:
            if len(self._frequencies) >= MAX_CACHED_TERMS:
                self._frequencies.clear()
            with self._guard:
                everywhere = self._frequencies[term] = self._open().doc_freq("terms", term)
        if where and everywhere and (limits := self._limits(where)):
            query = Query.boolean_query([(Occur.Must, _term(term)), *limits])
            with self._guard:
                return int(self._open().search(query, 1, count=True).count)  # type: ignore[attr-defined]
        return everywhere

    def count(self, scopes: Collection[Label]) -> int:
        with self._guard:
            return sum(self._open().doc_freq("labels", name) for name in _names("s", scopes))

    def search(self, weights: Mapping[str, float], where: Filter, limit: int) -> dict[int, float]:
        """BM25 by passage key, with each term's weight in the place of tantivy's own idf."""
        clauses = [
            (Occur.Should, Query.boost_query(_term(term), weight / idf(frequency, self.size)))
            for term, weight in weights.items()
            if (frequency := self.frequency(term))
        ]
        return self._best(clauses, where, limit) if clauses else {}

    def with_all(self, terms: Collection[str], where: Filter, limit: int) -> list[int]:
        return list(self._best([(Occur.Must, _term(term)) for term in terms], where, limit))

    def _best(self, clauses: list[Clause], where: Filter, limit: int) -> dict[int, float]:
        query = Query.boolean_query(clauses)
        if limits := self._limits(where):
            query = Query.boolean_query([(Occur.Must, query), *limits])
        with self._guard:
            searcher = self._open()
            hits = searcher.search(query, limit, count=False).hits
            keys = searcher.fast_field_values("key", [address for _, address in hits])
        return {int(key or 0): score for key, (score, _) in zip(keys, hits, strict=True)}

    def _limits(self, where: Filter) -> list[Clause]:
        """The clauses that apply a filter. None is spent on what rules nothing out."""
        with self._guard:
            self._open()  # an index that is opened again may have gained a scope
        required = []
        if where.scopes is not None and not self._scopes <= _names("s", where.scopes):
            required.append(_any_of(self._scopes & _names("s", where.scopes)))
        if where.groups is not None:
            required.append(_any_of(_names("g", where.groups)))
        if where.since is not None or where.until is not None:
            required.append(_between(where.since, where.until))
        # Skipping the other kinds costs less than joining the lists of the wanted ones.
        excluded = _names("g", where.not_groups)
        if where.kinds is not None:
            excluded |= self._kinds - _names("k", where.kinds)
        clauses = [(Occur.Must, Query.const_score_query(query, 0)) for query in required]
        return clauses + [(Occur.MustNot, _label(name)) for name in excluded]


def idf(frequency: int, size: int) -> float:
    return math.log(1 + (size - frequency + 0.5) / (frequency + 0.5))


def _term(term: str) -> Query:
    return Query.term_query(SCHEMA, "terms", term, index_option="freq")


def _names(prefix: str, labels: Collection[Label]) -> set[str]:
    return {f"{prefix}{number(label)}" for label in labels}


def _label(name: str) -> Query:
    return Query.term_query(SCHEMA, "labels", name, index_option="basic")


def _any_of(names: set[str]) -> Query:
    if len(names) > MAX_LISTED_LABELS:
        return Query.term_set_query(SCHEMA, "labels", list(names))
    return Query.boolean_query([(Occur.Should, _label(name)) for name in names])


def _between(since: float | None, until: float | None) -> Query:
    low = -math.inf if since is None else float(since)
    high = math.inf if until is None else float(until)
    kind = tantivy.FieldType.Float
    return Query.range_query(SCHEMA, "time", kind, low, high, include_upper=False)
