"""Reading the index: how rare a term is, which files are worth a look, and what is in each."""

import math
import threading
from collections.abc import Iterable, Mapping
from functools import cached_property
from posixpath import basename, dirname, join, normpath, splitext
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from tantivy import DocAddress, Document, Occur, Query

from foreword.code.analysis import is_prose, schema
from foreword.code.analysis.definitions import Definition
from foreword.code.analysis.forward_index import hash_of, spelled
from foreword.code.analysis.records import Outline
from foreword.code.index.snapshot import Snapshot
from foreword.text import tokens

CACHE_BYTES = 3_000_000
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


class _RecentFiles:
    """The files that were candidates lately, whatever their tree or snapshot."""

    def __init__(self) -> None:
        self._kept: dict[int, IndexedFile] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def load(self, snapshot: Snapshot, addresses: list[DocAddress]) -> list[IndexedFile]:
        found = {}
        with self._lock:
            versions = snapshot.searcher.fast_field_values("version", addresses)
            for version, address in zip(versions, addresses, strict=True):
                key = int(version or 0)
                if (file := self._kept.pop(key, None)) is None:
                    file = IndexedFile(snapshot.searcher.doc(address))
                    self._bytes += file.postings.nbytes + FILE_BYTES
                found[key] = self._kept[key] = file
            while self._bytes > CACHE_BYTES:
                self._bytes -= self._kept.pop(next(iter(self._kept))).postings.nbytes + FILE_BYTES
        return list(found.values())


_RECENT_FILES = _RecentFiles()
_COUNTS: WeakKeyDictionary[Snapshot, dict[tuple[str, str], int]] = WeakKeyDictionary()


class Reader:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.size = snapshot.searcher.num_docs
        self._counts = _COUNTS.setdefault(snapshot, {})
        if len(self._counts) > MAX_CACHED_COUNTS:
            self._counts.clear()
        purposes = [spelled(hash_of(purpose)) for purpose in ("main", "test", "text")]
        written = sum(snapshot.searcher.doc_freq("purpose", purpose) for purpose in purposes)
        self._has_deleted = written > self.size

    def count(self, field: str, term: str) -> int:
        """How many files hold the term. The index's own figure would count deleted ones too."""
        if (count := self._counts.get((field, term))) is None:
            searcher = self.snapshot.searcher
            count = searcher.doc_freq(field, spelled(hash_of(term)))
            if count and self._has_deleted:
                count = searcher.search(_term(field, term, "basic"), 1).count  # type: ignore[attr-defined]
            self._counts[field, term] = count
        return int(count)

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
        hits = self.snapshot.searcher.search(query, limit, count=False).hits
        return _RECENT_FILES.load(self.snapshot, [address for _, address in hits])


def any_of(**fields: Mapping[str, float]) -> Query:
    """Takes the terms for each field, with their boosts."""
    return Query.boolean_query([
        (Occur.Should, Query.boost_query(_term(field, term), boost))
        for field, terms in fields.items()
        for term, boost in terms.items()
    ])  # fmt: skip


def at_paths(paths: Iterable[str]) -> Query:
    return Query.term_set_query(schema(), "path", list(paths))


def _places(written: str, folder: str) -> list[str]:
    """Where a path leads from `folder`, and from each folder above it."""
    above = _places(written, dirname(folder)) if folder else []
    return [normpath(join(folder, written)), *above]


def _term(field: str, term: str, detail: str = "freq") -> Query:
    return Query.term_query(schema(), field, spelled(hash_of(term)), detail)
