"""Keeping a work tree's vectors up to date, and on disk."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foreword.code.analysis.forward_index import hashes_of
from foreword.code.analysis.languages import is_test
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking.meaning import summaries
from foreword.code.ranking.meaning.vectors import Bytes, Rows, Vectors, quantized
from foreword.code.ranking.reader import Reader
from foreword.core.paths import private_folder
from foreword.core.workers import workers
from foreword.search.encoding import Encode, encode_here, encode_in
from foreword.text.embeddings import Embedder

# A very large tree gets vectors for this many files, tests last, and fewer for each file.
MAX_FILES = 10_000
MAX_ROWS = 40_000
BATCH_FILES = 40
FEW_FILES = 8
# Files with vectors would outrank those without, so none are used until most have them.
MIN_COVERAGE = 0.9

_TABLE = "CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, digest, keys, vectors)"


class Embedded(NamedTuple):
    digest: bytes  # of the file
    keys: bytes  # a hash of each summary, so that an edit costs only those that it changed
    rows: Rows


class Store:
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        self.embedder = embedder
        self._file = folder / f"vectors-{embedder.identity}-{summaries.FORMAT}.db"
        self._files: dict[str, Embedded] = {}
        self._is_damaged = False
        try:
            self._read()
        except (sqlite3.Error, ValueError, TypeError):
            self._files, self._is_damaged = {}, True

    def vectors(self, snapshot: Snapshot) -> Vectors | None:
        rows = {path: file.rows for path, file in self._files.items() if path in snapshot.files}
        is_ready = rows and len(rows) >= MIN_COVERAGE * min(len(snapshot.files), MAX_FILES)
        return Vectors(self.embedder.identity, rows) if is_ready else None

    def update(self, snapshot: Snapshot, pause: Callable[[], object]) -> None:
        gone = [path for path in self._files if path not in snapshot.files]
        wanted = _wanted(snapshot)
        stale = [
            p for p in wanted if p not in self._files or self._files[p].digest != snapshot.files[p]
        ]
        if not gone and not stale:
            return
        per_file = MAX_ROWS // max(len(wanted), 1)
        with self._writing() as database, self._encoding(len(stale), pause) as encode:
            with database:
                database.executemany("DELETE FROM files WHERE path = ?", [[path] for path in gone])
            for path in gone:
                del self._files[path]
            queue = iter(stale)
            while batch := list(islice(queue, BATCH_FILES)):
                texts = {}
                for file in Reader(snapshot).files(batch):
                    pause()
                    if (text := snapshot.read(file.path)) is not None:
                        own = summaries.summaries(file.path, text, file.definitions)
                        texts[file.path] = own[:per_file]
                self._embed(snapshot, texts, encode, database)

    def _embed(
        self,
        snapshot: Snapshot,
        texts: dict[str, list[str]],
        encode: Encode,
        database: sqlite3.Connection,
    ) -> None:
        known: dict[int, Bytes] = {}
        for earlier in filter(None, map(self._files.get, texts)):
            known |= zip(
                np.frombuffer(earlier.keys, np.uint32).tolist(), earlier.rows.values, strict=True
            )
        keys = {path: hashes_of(own) for path, own in texts.items()}
        missing = {
            key: text
            for path, own in texts.items()
            for key, text in zip(keys[path].tolist(), own, strict=True)
            if key not in known
        }
        if missing:
            known |= zip(missing, quantized(encode(list(missing.values()))), strict=True)
        with database:
            for path, own_keys in keys.items():
                values = np.array([known[key] for key in own_keys.tolist()])
                file = Embedded(snapshot.files[path], own_keys.tobytes(), Rows.of(values))
                row = path, file.digest, file.keys, values.tobytes()
                database.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
                self._files[path] = file

    def _read(self) -> None:
        if not self._file.exists():
            return
        with closing(sqlite3.connect(f"{self._file.as_uri()}?mode=ro", uri=True)) as database:
            for path, digest, keys, data in database.execute("SELECT * FROM files"):
                values = np.frombuffer(data, np.int8).reshape(
                    len(keys) // 4, self.embedder.dimension
                )
                self._files[path] = Embedded(digest, keys, Rows.of(values))

    @contextmanager
    def _encoding(self, files: int, pause: Callable[[], object]) -> Iterator[Encode]:
        if files <= FEW_FILES:
            yield partial(encode_here, self.embedder, pause)
        else:
            with workers() as pool:
                yield partial(encode_in, pool, self.embedder)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        for other in private_folder(self._file.parent).glob("vectors-*"):
            if self._is_damaged or not other.name.startswith(self._file.name):
                with suppress(FileNotFoundError):
                    other.unlink()
        self._is_damaged = False
        with closing(sqlite3.connect(self._file)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_TABLE)
            yield database


def _wanted(snapshot: Snapshot) -> list[str]:
    if len(snapshot.files) <= MAX_FILES:
        return list(snapshot.files)
    return sorted(snapshot.files, key=lambda p: (is_test(p), p.count("/"), p))[:MAX_FILES]
