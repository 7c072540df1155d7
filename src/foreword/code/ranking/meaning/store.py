"""Keeping the vectors of a work tree's summaries up to date.

A file is a row, whose id is a hash of its path. Its summaries are that row's passages.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from foreword.code.analysis.languages import is_test
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking.meaning import summaries
from foreword.code.ranking.meaning.vectors import SCOPE, CodeVectors, row_id
from foreword.code.ranking.reader import Reader
from foreword.search import embedding
from foreword.search.checksums import code_checksum
from foreword.search.passages import key_of
from foreword.search.source import Passage, Row
from foreword.search.vectors.file import VectorFile, path_for
from foreword.text import tokens
from foreword.text.embeddings import Embedder, Vector

# A very large tree gets vectors for this many files, tests last, and fewer for each file.
MAX_FILES = 10_000
MAX_SUMMARIES = 40_000
# Files with vectors would outrank those without, so none are used until most have them.
MIN_COVERAGE = 0.9


def open_file(folder: Path, embedder: Embedder) -> VectorFile:
    made_by = f"{summaries.FORMAT}-{code_checksum(tokens)}-{embedder.identity}"
    return VectorFile(path_for(folder, made_by))


def passages_of(path: str, digest: bytes, texts: Sequence[str]) -> list[Passage]:
    """Their kind tells which content they are of, and how many there should be."""
    id = row_id(path)
    rows = [Row(id, text, SCOPE, 0, _content(id, digest) + len(texts), 0) for text in texts]
    return [Passage(key_of(id, at), row, 0, len(row.text)) for at, row in enumerate(rows)]


class SummaryStore:
    """The `embedding.VectorStore` of one snapshot."""

    def __init__(self, file: VectorFile, embedder: Embedder, snapshot: Snapshot) -> None:
        self.embedder = embedder
        self._file = file
        self._snapshot = snapshot
        self._paths = {row_id(path): path for path in _wanted(snapshot)}
        self._pause: Callable[[], object] = lambda: None

    def vectors(self) -> CodeVectors | None:
        present = len(self._paths.keys() & self._row_ids())
        is_ready = present and present >= MIN_COVERAGE * len(self._paths)
        return CodeVectors(self.embedder.identity, self._file, self._paths) if is_ready else None

    def update(self, pause: Callable[[], object]) -> None:
        self._pause = pause
        self._file.erase(self._row_ids() - self._paths.keys())
        embedding.fill(self, pause)

    def missing(self, after: int) -> list[int]:
        if after:
            return []  # a snapshot gains no files
        whole: set[int] = set()
        if view := self._file.view():
            labels = np.concatenate([table.kind for table in view.tables])
            kinds, counts = np.unique(labels, return_counts=True)
            whole = set((kinds - counts).tolist())
        files = self._snapshot.files
        return sorted(id for id, p in self._paths.items() if _content(id, files[p]) not in whole)

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        """A summary that an edit left as it was keeps its vector, and is not among them."""
        snapshot, found = self._snapshot, []
        for file in Reader(snapshot).files([self._paths[id] for id in ids]):
            self._pause()
            if (text := snapshot.read(file.path)) is not None:
                texts = summaries.summaries(file.path, text, file.definitions)
                texts = texts[: MAX_SUMMARIES // len(self._paths)]
                found += passages_of(file.path, snapshot.files[file.path], texts)
        replaced, view = {passage.row.id for passage in found}, self._file.view()
        if view is None or not len(earlier := view.read(view.positions(replaced))):
            return found
        known = dict(zip(earlier["text"].tolist(), earlier["values"], strict=True))
        self._file.erase(replaced)
        if kept := [passage for passage in found if passage.checksum in known]:
            self.add(kept, np.array([known[passage.checksum] for passage in kept], np.float32))
        return [passage for passage in found if passage.checksum not in known]

    def add(self, passages: Sequence[Passage], vectors: Vector) -> None:
        with self._file.locked():
            self._file.append(passages, vectors)

    def _row_ids(self) -> set[int]:
        return set(view.row_ids().tolist()) if (view := self._file.view()) else set()


def _content(id: int, digest: bytes) -> int:
    return id ^ int.from_bytes(digest[:7])


def _wanted(snapshot: Snapshot) -> list[str]:
    if len(snapshot.files) <= MAX_FILES:
        return list(snapshot.files)
    return sorted(snapshot.files, key=lambda p: (is_test(p), p.count("/"), p))[:MAX_FILES]
