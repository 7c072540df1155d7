"""Writing the words of rows to the disk. Tantivy holds their terms and labels, never their text.

Tantivy keeps a deleted passage's terms until it happens to merge. So consecutive rows are written
in shards of a bounded size, and a deletion writes its shards anew. All are searched as one index.
"""

import math
import shutil
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from pathlib import Path

import msgspec
import tantivy

from foreword.search import joining, passages
from foreword.search.checksums import code_checksum
from foreword.search.folder import IndexFolder, Version, open_index
from foreword.search.source import Row, Rows, number
from foreword.text import tokens

FORMAT = 3
# Larger shards make forgetting slower, and smaller ones searching.
SHARD_PASSAGES = 16_000
# A shard that was filled in more steps than this is written again, in one.
MAX_SEGMENTS = 3
WRITER_BYTES = 40_000_000
PAUSE_ROWS = 8

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("labels", tokenizer_name="whitespace", index_option="basic")
    .add_integer_field("key", indexed=True, fast=True)
    .add_float_field("time", fast=True)
    .build()
)


class Shard(msgspec.Struct):
    """The rows after those of the shard before it, up to `last_id`."""

    last_id: int = 0
    last_checksum: int = 0  # of that row; if it differs, this is not the database that was indexed
    segments: list[str] = []
    passages: int = 0
    output_passages: int = 0  # those that are machine output
    terms: int = 0


Shards = Version[list[Shard]]


def folder_for(path: Path) -> IndexFolder[list[Shard]]:
    return IndexFolder(path, f"{FORMAT} {code_checksum(passages)}", list[Shard])


def write(
    versions: IndexFolder[list[Shard]],
    base: Shards | None,
    outdated: Iterable[Shard],
    rows: Rows,
    pause: Callable[[], object],
) -> None:
    """Publish `base` with its `outdated` shards written anew, and with every later row."""
    redone = {shard.last_id for shard in outdated}
    *full, last = (base and base.manifest) or [Shard()]
    shards, after = [], 0
    with versions.draft(base) as draft:

        def extend(shard: Shard, new: Iterator[Row], limit: float) -> Shard:
            work = draft / "shard"
            work.mkdir()
            if base and shard.segments:
                joining.join(work, base.folder, shard.segments)
            shard = _extended(work, shard, new, limit, rows, pause)
            joining.join(draft, work)
            shutil.rmtree(work)
            return shard

        for shard in full:
            if shard.last_id in redone or len(shard.segments) > MAX_SEGMENTS:
                shards.append(extend(Shard(), _between(rows, after, shard.last_id), math.inf))
            elif base:
                joining.join(draft, base.folder, shard.segments)
                shards.append(shard)
            after = shard.last_id
        last = Shard(after) if last.last_id in redone else last
        new = _between(rows, last.last_id, math.inf)
        shards.append(extend(last, new, SHARD_PASSAGES))
        while shards[-1].passages >= SHARD_PASSAGES:
            shards.append(extend(Shard(), new, SHARD_PASSAGES))
        versions.publish(draft, [shard for shard in shards if shard.passages], base)
    for earlier_format in versions.folder.glob("words-*"):
        shutil.rmtree(earlier_format)


def _between(rows: Rows, after: int, last: float) -> Iterator[Row]:
    return takewhile(lambda row: row.id <= last, chain.from_iterable(rows.after(after)))


def _extended(
    folder: Path,
    shard: Shard,
    new: Iterator[Row],
    limit: float,
    rows: Rows,
    pause: Callable[[], object],
) -> Shard:
    """Takes from `new` until the shard, whose index is in `folder`, has `limit` passages."""
    shard, last, count = msgspec.structs.replace(shard), None, 0
    writer = open_index(SCHEMA, folder).writer(WRITER_BYTES, num_threads=1)
    try:
        while shard.passages < limit and (row := next(new, None)):
            if count % PAUSE_ROWS == 0:
                pause()
            _add(writer, shard, row, rows.source.term_prefix(row))
            last, count = row, count + 1
        writer.commit()
    finally:
        writer.wait_merging_threads()
    if last:
        shard.last_id, shard.last_checksum = last.id, last.checksum
    shard.segments = joining.segment_ids(folder)
    return shard


def _add(writer: tantivy.IndexWriter, shard: Shard, row: Row, prefix: str) -> None:
    labels = f"s{number(row.scope)} g{number(row.group)} k{number(row.kind)}"
    for passage in row.passages():
        terms = tokens.terms(passage.text)
        document = tantivy.Document()
        document.add_text("terms", f" {prefix}".join(["", *terms]))
        document.add_text("labels", labels)
        document.add_integer("key", passage.key)
        document.add_float("time", row.time)
        writer.add_document(document)
        shard.passages += 1
        shard.output_passages += bool(prefix)
        shard.terms += len(terms)
