"""The words of an index on disk, in tantivy. It holds terms and labels, never the text."""

import json
import math
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

import msgspec
import tantivy
from tantivy import Occur, Query

from foreword.core.paths import write_atomically
from foreword.errors import ForewordError
from foreword.search import passages
from foreword.search.source import Filter, Label, Row, Rows, Source, number
from foreword.text import tokens

FORMAT = 2
STATE_FILE = "words.json"
WRITER_BYTES = 40_000_000
# A commit now and then, so that a long build that is cut short goes on where it stopped.
COMMIT_ROWS = 50_000
PAUSE_ROWS = 8
IDLE_SECONDS = 5
MAX_CACHED_TERMS = 10_000
# A set query takes long to build, and pays only for more labels than this.
MAX_LISTED_LABELS = 8

# Other rules for terms or passages give another checksum, and so a rebuild.
BUILT_BY = "-".join(
    [str(FORMAT)]
    + [f"{zlib.crc32(Path(str(code.__file__)).read_bytes()):08x}" for code in (tokens, passages)]
)

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("labels", tokenizer_name="whitespace", index_option="basic")
    .add_integer_field("key", indexed=True, fast=True)
    .add_float_field("time", fast=True)
    .build()
)

Clause = tuple[Occur, Query]


class State(msgspec.Struct):
    built_by: str
    folder: str
    last_id: int = 0
    # Of the row `last_id`. If it differs, this is not the database that was indexed.
    last_checksum: int = 0
    terms: int = 0
    output_size: int = 0  # the passages that are machine output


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


def read_state(folder: Path, rows: Rows) -> State | None:
    """None unless the index was built by this code, from this database."""
    try:
        state = msgspec.json.decode((folder / STATE_FILE).read_bytes(), type=State)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    last = sum(map(_checksum, rows.get([state.last_id])))
    return state if (state.built_by, state.last_checksum) == (BUILT_BY, last) else None


def is_intact(folder: Path) -> bool:
    """Tantivy ends each file with a checksum, but checks none when it reads."""
    try:
        listed = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = [segment["segment_id"].replace("-", "") for segment in listed]
        return all(_has_checksum(path) for name in names for path in folder.glob(f"{name}.*"))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def build(folder: Path, rows: Rows, pause: Callable[[], object]) -> None:
    """Index every row anew, while searches go on in the old files. The caller holds the lock."""
    state = State(BUILT_BY, Path(tempfile.mkdtemp(prefix="words-", dir=folder)).name)
    index = tantivy.Index(SCHEMA, str(folder / state.folder))
    try:
        _write(index, state, rows.source, chain.from_iterable(rows.after(0)), pause)
        write_atomically(folder / STATE_FILE, msgspec.json.encode(state))
    except BaseException:
        shutil.rmtree(folder / state.folder, ignore_errors=True)
        raise
    for old in set(folder.glob("words-*")) - {folder / state.folder}:
        shutil.rmtree(old)


def extend(folder: Path, state: State, rows: Rows, pause: Callable[[], object]) -> None:
    """Add the rows after `state.last_id`. The caller holds the lock."""
    index = tantivy.Index.open(str(folder / state.folder))
    new = chain.from_iterable(rows.after(state.last_id))
    while _write(index, state, rows.source, islice(new, COMMIT_ROWS), pause):
        write_atomically(folder / STATE_FILE, msgspec.json.encode(state))


def _write(
    index: tantivy.Index,
    state: State,
    source: Source,
    rows: Iterator[Row],
    pause: Callable[[], object],
) -> bool:
    """Whether there was anything to write. `state` follows."""
    if (opening := next(rows, None)) is None:
        return False
    writer = index.writer(WRITER_BYTES, num_threads=1)
    try:
        # A crash between a commit and its state leaves passages that are about to come again.
        index.reload()
        first = passages.key_of(state.last_id + 1)
        again = Query.range_query(SCHEMA, "key", tantivy.FieldType.Integer, first, None)
        if index.searcher().search(again, 1, count=False).hits:
            writer.delete_documents_by_query(again)
        for count, row in enumerate(chain([opening], rows)):
            if count % PAUSE_ROWS == 0:
                pause()
            _add(writer, state, source, row)
        writer.commit()
    finally:
        writer.wait_merging_threads()
    state.last_id, state.last_checksum = row.id, _checksum(row)
    return True


def _add(writer: tantivy.IndexWriter, state: State, source: Source, row: Row) -> None:
    labels = f"s{number(row.scope)} g{number(row.group)} k{number(row.kind)}"
    mark = source.mark(row)
    for passage in row.passages():
        terms = tokens.terms(passage.text)
        document = tantivy.Document()
        document.add_text("terms", f" {mark}".join(["", *terms]))
        document.add_text("labels", labels)
        document.add_integer("key", passage.key)
        document.add_float("time", row.time)
        writer.add_document(document)
        state.terms += len(terms)
        state.output_size += bool(mark)


def _checksum(row: Row) -> int:
    return zlib.crc32(f"{row.scope} {row.group} {row.text}".encode(errors="replace"))


def _has_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)  # the footer's length, and a magic number
        length = int.from_bytes(file.read(4), "little")
        left = file.seek(-8 - length, os.SEEK_END)
        expected = json.loads(file.read(length))["crc"]
        file.seek(0)
        checksum = 0
        while block := file.read(min(left, 1 << 20)):
            checksum, left = zlib.crc32(block, checksum), left - len(block)
    return bool(checksum == expected)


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
