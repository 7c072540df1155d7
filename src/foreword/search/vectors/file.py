"""The file of the vectors that one model made: records in no order, appended or zeroed."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from foreword.search.source import Passage
from foreword.search.vectors import records
from foreword.search.vectors.records import Records
from foreword.search.vectors.view import VectorView
from foreword.storage.locks import LONG_WAIT_SECONDS, file_lock
from foreword.text.embeddings import Vector

# When more than this share of the records is erased, their space is given back.
MAX_ERASED = 0.25
LAST_RECORDS = 1024


def path_for(folder: Path, model: str) -> Path:
    return folder / f"vectors-{records.FORMAT}-{model}.bin"


def paths_in(folder: Path) -> list[Path]:
    return list(folder.glob("vectors-*-*[0-9].bin"))


class VectorFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        # A model's identity, and so the file's name, ends with its dimension.
        self._layout = records.layout_for(int(path.stem.rpartition("-")[2]))
        self._loading = threading.Lock()
        self._view: VectorView | None = None

    def view(self) -> VectorView | None:
        with self._loading:
            try:
                status = self.path.stat()
                if self._view is None or self._view.stamp != (status.st_ino, status.st_size):
                    self._view = VectorView(self.path, self._layout, self._view)
            except FileNotFoundError:
                self._view = None
            return self._view

    def locked(self) -> AbstractContextManager[None]:
        return file_lock(self.path.with_name("vectors.lock"), LONG_WAIT_SECONDS)

    def append(self, passages: Sequence[Passage], vectors: Vector) -> None:
        """The vectors of any other model go. The caller holds the lock."""
        for other in set(self.path.parent.glob("vectors-*")) - {self.path}:
            other.unlink()
        size = self._layout.itemsize
        with _open_for_writing(self.path) as file:
            # Written over whatever a crash or a full disk left of a last record.
            file.seek(file.seek(0, os.SEEK_END) // size * size)
            file.write(records.encode(self._layout, passages, vectors))
        self.view()  # so that no prompt has to take them in

    def erase(self, row_ids: Collection[int]) -> None:
        if not row_ids:
            return
        size = self._layout.itemsize
        with self.locked():
            if view := self.view():
                with _open_for_writing(self.path) as file:
                    for position in view.positions(row_ids).tolist():
                        os.pwrite(file.fileno(), bytes(size), position * size)
                view.drop(row_ids)
                if view.size < (1 - MAX_ERASED) * view.records:
                    self._rewrite(lambda block: block)
        self.view()

    def prune(
        self, checksums: Callable[[Iterable[int]], dict[int, int]], pause: Callable[[], object]
    ) -> None:
        """Keep the records whose passage is still what it was, by the `checksums` of their keys."""

        def unchanged(block: Records) -> Records:
            pause()
            current = checksums(keys := block["key"].tolist())
            kept: Records = block[block["text"] == [current.get(key, -1) for key in keys]]
            return kept

        with self.locked():
            self._rewrite(unchanged)

    def last_checksum(self) -> dict[int, int]:
        """The checksum of the last record's passage, by its key; empty if there is none."""
        last = [one for block in self._intact(LAST_RECORDS) for one in block[-1:]]
        return {int(one["key"]): int(one["text"]) for one in last}

    def _intact(self, last: int | None = None) -> Iterable[Records]:
        with self.path.open("rb") as file:
            end = os.fstat(file.fileno()).st_size // self._layout.itemsize
            start = max(end - (last or end), 0)
            for block in records.blocks(file.fileno(), self._layout, start, end):
                yield block[records.are_intact(block)]

    def _rewrite(self, keep: Callable[[Records], Records]) -> None:
        with _open_for_writing(draft := self.path.with_suffix(".draft")) as file:
            file.truncate()
            for block in self._intact():
                file.write(keep(block).tobytes())
        draft.replace(self.path)


def _open_for_writing(path: Path) -> BinaryIO:
    return open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb")
