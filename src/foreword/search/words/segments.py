"""Searching the words that are on disk, in tantivy."""

import math
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial

import tantivy
from tantivy import Occur, Query

from foreword.errors import ForewordError
from foreword.search.folder import LazySearcher, open_searcher
from foreword.search.source import Filter, Label, number
from foreword.search.words.shards import SCHEMA, Shards

MAX_CACHED_TERMS = 10_000
# A set query takes long to build, and pays only for more labels than this.
MAX_LISTED_LABELS = 8

Clause = tuple[Occur, Query]


class Unreadable(ForewordError):
    pass


class Segments:
    """One version of the index. `on_damage` is called before `Unreadable` is raised."""

    def __init__(
        self, version: Shards, read_only: bool, on_damage: Callable[[Shards], None]
    ) -> None:
        self.version = version
        self.last_id = max((shard.last_id for shard in version.manifest), default=0)
        self.size = sum(shard.passages for shard in version.manifest)
        self.output_size = sum(shard.output_passages for shard in version.manifest)
        self.terms = sum(shard.terms for shard in version.manifest)
        self.searcher = LazySearcher(partial(open_searcher, version.folder, read_only))
        self._on_damage = on_damage
        with self._searching() as searcher:
            self._scopes, self._kinds = (
                {label for label, _ in searcher.terms_with_prefix("labels", prefix)}
                for prefix in "sk"
            )

    @contextmanager
    def _searching(self) -> Iterator[tantivy.Searcher]:
        try:
            yield self.searcher.open()
        except BaseException as error:  # tantivy meets damaged files with a ValueError or a panic
            if type(error) is not ValueError and type(error).__name__ != "PanicException":
                raise
            self._on_damage(self.version)
            raise Unreadable("a search index was damaged and is being rebuilt") from error

    def frequency(self, term: str, where: Filter | None = None) -> int:
        everywhere = _frequency(weakref.ref(self), term)
        if where and everywhere and (limits := self._limits(where)):
            query = Query.boolean_query([(Occur.Must, _term(term)), *limits])
            with self._searching() as searcher:
                return int(searcher.search(query, 1, count=True).count)  # type: ignore[attr-defined]
        return everywhere

    def count(self, scopes: Collection[Label]) -> int:
        with self._searching() as searcher:
            return sum(searcher.doc_freq("labels", name) for name in _names("s", scopes))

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
        with self._searching() as searcher:
            hits = searcher.search(query, limit, count=False).hits
            keys = searcher.fast_field_values("key", [address for _, address in hits])
        return {int(key or 0): score for key, (score, _) in zip(keys, hits, strict=True)}

    def _limits(self, where: Filter) -> list[Clause]:
        """The clauses that apply a filter. None is spent on what rules nothing out."""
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


@lru_cache(MAX_CACHED_TERMS)
def _frequency(owner: "weakref.ref[Segments]", term: str) -> int:
    """The reference is weak, so that the cache keeps no old version open."""
    segments = owner()
    assert segments
    with segments._searching() as searcher:
        return searcher.doc_freq("terms", term)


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
