"""Snapshots of past revisions, made straight from git and kept, so that fitting again is quick."""

import hashlib
import pickle
import posixpath
import shutil
import sqlite3
from functools import lru_cache
from pathlib import Path

import numpy as np
import tantivy

from benchmarks.ranking.repositories import Repositories, git
from foreword.code import analysis
from foreword.code.disk import files
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking.meaning.summaries import summaries
from foreword.code.ranking.meaning.vectors import Rows, Vectors, quantized
from foreword.code.ranking.reader import IndexedFile
from foreword.code.ranking.signals import history
from foreword.code.ranking.sources import Sources
from foreword.text.embeddings import Embedder, Vector


class Revisions:
    def __init__(self, repositories: Repositories, cache: Path, embedder: Embedder) -> None:
        self._repositories = repositories
        self._cache = cache / f"format-{analysis.FORMAT}"
        self._cache.mkdir(parents=True, exist_ok=True)
        self._embedder = embedder
        self._vectors = sqlite3.connect(cache / f"{embedder.identity}.db", timeout=60)
        self._vectors.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector)"
        )

    def load(self, repository: str, revision: str, root: str = ".") -> Sources:
        folder = self._cache / hashlib.sha1(f"{revision} {root}".encode()).hexdigest()
        clone = self._repositories.path(repository)
        if not (folder / "rest").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            index = tantivy.Index(analysis.schema(), str(folder))
            texts = _write(index, _contents(clone, revision, root))
            commits = history.commits(clone, revision, "" if root == "." else root)
            (folder / "rest").write_bytes(pickle.dumps((texts, commits)))
        texts, commits = pickle.loads((folder / "rest").read_bytes())
        if not (rows := folder / self._embedder.identity).exists():
            rows.write_bytes(pickle.dumps(self._rows(texts)))
        index = tantivy.Index(analysis.schema(), str(folder))
        return self._sources(index, pickle.loads(rows.read_bytes()), commits)

    def in_memory(self, contents: dict[str, bytes]) -> Sources:
        index = tantivy.Index(analysis.schema())
        return self._sources(index, self._rows(_write(index, contents)), [])

    def lines(self, repository: str, revision: str, root: str, path: str) -> list[bytes]:
        name = f"{revision}:{posixpath.normpath(f'{root}/{path}')}"
        return git(self._repositories.path(repository), "show", name).split(b"\n")

    def embed(self, texts: list[str], max_tokens: int = 128) -> Vector:
        rows = []
        for text in texts:
            key = f"{max_tokens} {text}".encode(errors="replace")
            row = self._vectors.execute(
                "SELECT vector FROM vectors WHERE text = ?", [key]
            ).fetchone()
            if row is None:
                row = [self._embedder.encode([text], max_tokens).astype(np.float16).tobytes()]
                with self._vectors:
                    self._vectors.execute("REPLACE INTO vectors VALUES (?, ?)", [key, row[0]])
            rows.append(np.frombuffer(row[0], np.float16))
        return np.array(rows, np.float32)

    def _rows(self, texts: dict[str, list[str]]) -> dict[str, Rows]:
        return {path: Rows.of(quantized(self.embed(own))) for path, own in texts.items()}

    def _sources(
        self, index: tantivy.Index, rows: dict[str, Rows], commits: list[history.Task]
    ) -> Sources:
        index.reload()
        snapshot = Snapshot(self._cache, index.searcher, dict.fromkeys(rows, b""), self._cache)
        return Sources(snapshot, history.History(commits), Vectors(self._embedder.identity, rows))


def _write(index: tantivy.Index, contents: dict[str, bytes]) -> dict[str, list[str]]:
    """Returns each file's summaries."""
    writer, texts = index.writer(num_threads=1), {}
    for path, data in contents.items():
        if analysed := _analysed(path, data):
            writer.add_document(analysis.document(analysed[0]))
            texts[path] = analysed[1]
    writer.commit()
    writer.wait_merging_threads()
    return texts


def _contents(clone: Path, revision: str, root: str) -> dict[str, bytes]:
    tree = revision if root == "." else f"{revision}:{root}"
    blobs = {}
    for line in git(clone, "ls-tree", "-r", "-z", tree).decode(errors="replace").split("\0")[:-1]:
        about, path = line.split("\t", 1)
        if about.startswith("100") and analysis.kind_of(path) == "code":
            blobs[path] = about.split()[2]
    output = git(clone, "cat-file", "--batch", stdin="\n".join(blobs.values()).encode())
    sources, position = {}, 0
    for path in blobs:
        start = output.index(b"\n", position) + 1
        size = int(output[position:start].split()[2])
        sources[path], position = output[start : start + size], start + size + 1
    return sources


@lru_cache(maxsize=6000)
def _analysed(path: str, data: bytes) -> tuple[analysis.Record, list[str]] | None:
    text = files.decode(data)
    if len(data) > files.MAX_FILE_BYTES or files.why_not_source(path, text):
        return None
    record = analysis.analyse(path, text)
    return record and (
        record,
        summaries(path, text, IndexedFile(analysis.document(record)).definitions),
    )
