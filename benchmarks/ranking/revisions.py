"""Snapshots of past revisions, straight from git. What is slow to make is kept in a cache."""

import os
import pickle
import sqlite3
import stat
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tantivy

from benchmarks.ranking.repositories import Repositories, git
from foreword.code import analysis
from foreword.code.disk import files, skips
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking.meaning import summaries
from foreword.code.ranking.meaning.store import open_file, passages_of
from foreword.code.ranking.meaning.vectors import CodeVectors, row_id
from foreword.code.ranking.reader import IndexedFile
from foreword.code.ranking.signals import history
from foreword.code.ranking.sources import Sources
from foreword.text.embeddings import Embedder, Vector

Analysed = tuple[analysis.Record, Vector]


class Revisions:
    def __init__(self, repositories: Repositories, cache: Path, embedder: Embedder) -> None:
        self._repositories, self._cache, self._embedder = repositories, cache, embedder
        cache.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(
            cache / f"{embedder.identity}.db", 60, isolation_level=None
        )
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector);"
            "CREATE TABLE IF NOT EXISTS made (key PRIMARY KEY, value)"
        )
        self._tree = _Tree("")
        self._scratch = TemporaryDirectory()

    def load(self, repository: str, revision: str, root: str = ".") -> Sources:
        """It is good until the next call. Revisions of one repository share what did not change."""
        clone, root = self._repositories.path(repository), root.removeprefix(".")
        if self._tree.name != repository:
            self._tree = _Tree(repository)
        self._tree.update(
            _blobs(clone, f"{revision}:{root}"),
            lambda path, blob: self.cached(
                f"2 {analysis.FORMAT} {summaries.FORMAT} {path} {blob}",
                lambda: self._analyse(path, self._repositories.read(repository, blob)),
            ),
        )
        commits = self.cached(f"{revision} {root}", lambda: history.commits(clone, revision, root))
        return self._sources(self._tree, commits)

    def in_memory(self, contents: dict[str, bytes]) -> Sources:
        tree = _Tree("")
        tree.update(
            dict.fromkeys(contents, ""), lambda path, _: self._analyse(path, contents[path])
        )
        return self._sources(tree, [])

    def cached(self, key: str, make: Callable[[], Any]) -> Any:
        if row := self._database.execute("SELECT value FROM made WHERE key = ?", [key]).fetchone():
            return pickle.loads(row[0])
        value = make()
        self._database.execute("REPLACE INTO made VALUES (?, ?)", [key, pickle.dumps(value)])
        return value

    def embed(self, text: str, max_tokens: int = 128) -> Vector:
        key = f"{max_tokens} {text}".encode(errors="replace")
        row = self._database.execute("SELECT vector FROM vectors WHERE text = ?", [key]).fetchone()
        if row is None:
            row = [self._embedder.encode([text], max_tokens).astype(np.float16).tobytes()]
            self._database.execute("REPLACE INTO vectors VALUES (?, ?)", [key, row[0]])
        return np.frombuffer(row[0], np.float16).astype(np.float32)

    def _analyse(self, path: str, data: bytes) -> Analysed | None:
        status = os.stat_result((stat.S_IFREG, 0, 0, 0, 0, 0, len(data), 0, 0, 0))
        if skips.for_file(str(self._cache), path, status):
            return None
        text = files.text_of(path, data)
        if files.why_not_source(path, text) or not (record := analysis.analyse(path, text)):
            return None
        texts = summaries.summaries(path, text, IndexedFile(analysis.document(record)).definitions)
        return record, np.array(list(map(self.embed, texts)), np.float16)

    def _sources(self, tree: "_Tree", commits: list[history.Task]) -> Sources:
        rows = dict(tree.rows)
        snapshot = Snapshot(self._cache, tree.index.searcher, dict.fromkeys(rows, b""), self._cache)
        file = open_file(Path(self._scratch.name), self._embedder)
        file.path.unlink(missing_ok=True)
        passages = [p for path, v in rows.items() for p in passages_of(path, b"", [""] * len(v))]
        file.append(passages, np.concatenate(list(rows.values()), dtype=np.float32))
        vectors = CodeVectors(self._embedder.identity, file, {row_id(path): path for path in rows})
        return Sources(snapshot, history.History(commits), vectors)


class _Tree:
    def __init__(self, name: str) -> None:
        self.name = name
        self.index = tantivy.Index(analysis.schema())
        self.rows: dict[str, Vector] = {}
        self._blobs: dict[str, str] = {}

    def update(self, blobs: dict[str, str], analyse: Callable[[str, str], Analysed | None]) -> None:
        writer = self.index.writer(num_threads=1)
        for path, _ in self._blobs.items() - blobs.items():
            writer.delete_documents_by_term("path", path)
            self.rows.pop(path, None)
        for path, blob in sorted(blobs.items() - self._blobs.items()):
            if analysed := analyse(path, blob):
                writer.add_document(analysis.document(analysed[0]))
                self.rows[path] = analysed[1]
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self._blobs = blobs


def _blobs(clone: Path, tree: str) -> dict[str, str]:
    listing = git(clone, "ls-tree", "-r", "-z", tree).decode(errors="replace").split("\0")[:-1]
    entries = (line.split("\t", 1) for line in listing if line.startswith("100"))
    return {path: about.split()[2] for about, path in entries if analysis.kind_of(path)}
