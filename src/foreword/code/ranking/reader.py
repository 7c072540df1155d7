"""Reading the index: how rare a term is, which files are worth a look, and what is in each."""

import math
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from posixpath import basename, dirname, join, normpath, splitext

import msgspec
import numpy as np
from cachetools import LRUCache, cached
from tantivy import DocAddress, Document, Occur, Query, Searcher

from foreword.code.analysis import is_prose, schema
from foreword.code.analysis.definitions import Definition
from foreword.code.analysis.forward_index import hash_of, spelled
from foreword.code.analysis.records import Outline
from foreword.code.index.snapshot import Snapshot
from foreword.text import tokens

CACHE_BYTES = 6_000_000
FILE_BYTES = 2000  # besides the postings
MAX_CACHED_COUNTS = 5000
# A name that more files than this share says too little about any of them.
MAX_NAMESAKES = 6

_NO_POSTING = bytes(8)  # with a count of zero, so that no file's array is empty
_OUTLINE = msgspec.msgpack.Decoder(Outline)
_DEFINITIONS = msgspec.msgpack.Decoder(list[Definition])


class IndexedFile:
    def __init__(self, document: Document) -> None:
        self.path: str = document["path"][0]
        self.postings = np.frombuffer(document["postings"][0] or _NO_POSTING, np.uint64)
        self.outline = _OUTLINE.decode(document["outline"][0])
        self.chunk_sizes = np.frombuffer(self.outline.chunk_sizes, np.uint32)
        self.definition_sizes = np.frombuffer(self.outline.definition_sizes, np.uint32)
        self.name_sizes = np.frombuffer(self.outline.name_sizes, np.uint32)

    @cached_property
    def definitions(self) -> list[Definition]:
        return _DEFINITIONS.decode(self.outline.definitions)


@cached(
    LRUCache(CACHE_BYTES, getsizeof=lambda file: file.postings.nbytes + FILE_BYTES),
    key=lambda searcher, address, version: version,
    lock=threading.Lock(),
)
def _file(searcher: Searcher, address: DocAddress, version: object) -> IndexedFile:
    """A version stands for a path and a text, whatever the tree or snapshot."""
    return IndexedFile(searcher.doc(address))


@cached(weakref.WeakKeyDictionary(), key=lambda snapshot: snapshot)
def _counter(snapshot: Snapshot) -> Callable[[str, str], int]:
    """Counts the files that have a term in a field. Tantivy's figure includes deleted files."""
    snapshot = weakref.proxy(snapshot)  # so that the cache does not keep it alive
    purposes = [spelled(hash_of(purpose)) for purpose in ("main", "test", "text")]
    written = sum(snapshot.searcher.doc_freq("purpose", purpose) for purpose in purposes)
    has_deleted = written > snapshot.searcher.num_docs

    @lru_cache(MAX_CACHED_COUNTS)
    def count(field: str, term: str) -> int:
        found: int = snapshot.searcher.doc_freq(field, spelled(hash_of(term)))
        if found and has_deleted:
            found = snapshot.searcher.search(_term(field, term, "basic"), 1).count
        return found

    return count


class Reader:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.size = snapshot.searcher.num_docs
        self.count = _counter(snapshot)

    def idf(self, count: int) -> float:
        return math.log(1 + (self.size - count + 0.5) / (count + 0.5))

    def best(self, query: Query, limit: int, purpose: str = "") -> list[IndexedFile]:
        """By BM25. The purpose is "main", "test" or "text"; with none, any file."""
        if purpose:
            only = Query.const_score_query(_term("purpose", purpose, "basic"), 0)
            query = query.and_must_match(only)
        return self._load(query, limit)

    def files(self, paths: Iterable[str]) -> list[IndexedFile]:
        if known := [path for path in paths if path in self.snapshot.files]:
            return self._load(at_paths(known), len(known))
        return []

    def resolve(self, written: str, folder: str) -> list[str]:
        """The files that a path in a prompt may mean.

        That is the one in `folder` or the nearest above, else those that share the most of its end.
        """
        name = basename(written).lower()
        if not self.count("filename", name):
            return []
        if "." not in name:
            return self._resolve_bare(written, folder)
        for place in _places(written, folder):
            if place in self.snapshot.files:
                return [place]
        steps = written.split("/")
        tails = ["/".join(steps[start:]) for start in range(len(steps))]
        if len(steps) > 1 and (whole := [t for t in tails[:-1] if t in self.snapshot.files]):
            return whole[:1]
        query = _term("filename", name, "basic")
        if self.count("filename", name) > MAX_NAMESAKES:
            # Only those in a folder of the right name are loaded.
            parent = tokens.terms("".join(steps[-2:-1]) or basename(folder))[:1] or [""]
            query = query.and_must_match(_term("title", parent[0], "basic"))
        paths = [file.path for file in self._load(query, 10 * MAX_NAMESAKES)]
        paths = [path for path in paths if path.startswith(f"{folder}/")] or paths
        for tail in tails:
            if ending := [p for p in paths if f"/{p}".lower().endswith(f"/{tail}".lower())]:
                return ending
        return []

    def _resolve_bare(self, written: str, folder: str) -> list[str]:
        """A name without a suffix may be that of a document which has one."""
        query = _term("filename", basename(written).lower(), "basic")
        places = _places(written, folder)
        # A monorepo has more of these than are loaded, so the usual spellings are looked up too.
        usual = [join(dirname(place), f"{basename(place).upper()}.md") for place in places]
        found = [file.path for file in self._load(query, 4 * MAX_NAMESAKES)]
        found += [path for path in [*places, *usual] if path in self.snapshot.files]
        by_name = {(splitext(p)[0] if is_prose(p) else p).lower(): p for p in found}
        nearest = [by_name[place] for place in map(str.lower, places) if place in by_name]
        return nearest[:1] or [
            path for name, path in by_name.items() if name.endswith(f"/{written.lower()}")
        ]

    def _load(self, query: Query, limit: int) -> list[IndexedFile]:
        searcher = self.snapshot.searcher
        addresses = [address for _, address in searcher.search(query, limit, count=False).hits]
        versions = searcher.fast_field_values("version", addresses)
        return [_file(searcher, *pair) for pair in zip(addresses, versions, strict=True)]


def any_of(**fields: Mapping[str, float]) -> Query:
    """Takes the terms for each field, with their boosts."""
    return Query.boolean_query([
        (Occur.Should, Query.boost_query(_term(field, term), boost))
        for field, terms in fields.items()
        for term, boost in terms.items()
    ])  # fmt: skip


def at_paths(paths: Iterable[str]) -> Query:
    """Tantivy's own query for a set of terms takes ten times as long for a few."""
    each = [(Occur.Should, Query.term_query(schema(), "path", path, "basic")) for path in paths]
    return Query.const_score_query(Query.boolean_query(each), 1)


def _places(written: str, folder: str) -> list[str]:
    """Where a path leads from `folder`, and from each folder above it."""
    above = _places(written, dirname(folder)) if folder else []
    return [normpath(join(folder, written)), *above]


def _term(field: str, term: str, detail: str = "freq") -> Query:
    return Query.term_query(schema(), field, spelled(hash_of(term)), detail)
