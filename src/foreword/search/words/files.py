"""Writing and checking the tantivy files of an index. They hold terms and labels, never text."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

import msgspec
import tantivy
from tantivy import Query

from foreword.core.paths import write_atomically
from foreword.search import passages
from foreword.search.source import Row, Rows, Source, number
from foreword.text import tokens

FORMAT = 2
STATE_FILE = "words.json"
WRITER_BYTES = 40_000_000
# A commit now and then, so that a long build that is cut short goes on where it stopped.
COMMIT_ROWS = 50_000
PAUSE_ROWS = 8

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


class State(msgspec.Struct):
    built_by: str
    folder: str
    last_id: int = 0
    # Of the row `last_id`. If it differs, this is not the database that was indexed.
    last_checksum: int = 0
    terms: int = 0
    output_size: int = 0  # the passages that are machine output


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
    return row.passages()[0].checksum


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
