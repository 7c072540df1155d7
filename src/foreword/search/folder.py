"""A tantivy index on the disk, for code, history and memories alike.

Its folder holds a manifest and the version of the index that the manifest names. A version is never
changed. The next one is made beside it, from links to the same files, and takes over when the
manifest is replaced. So a crash at any moment leaves a whole index.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, NamedTuple, TypeVar

import msgspec
import tantivy.tantivy

from foreword.core.paths import private_folder, write_atomically
from foreword.search.checksums import code_checksum, file_checksum
from foreword.text import tokens

M = TypeVar("M")

MANIFEST = "manifest"
IDLE_SECONDS = 5
# Codex's read-only sandbox on Linux leaves no other place writable.
SHARED_MEMORY = "/dev/shm"


class Checksum(NamedTuple):
    crc: int
    size_and_time: tuple[int, int]  # of the file, when that was taken


class _Saved(msgspec.Struct):
    format: str
    version: str
    checksums: dict[str, Checksum]
    manifest: msgspec.Raw


class Version(NamedTuple, Generic[M]):
    folder: Path
    manifest: M  # what its owner records about it
    checksums: dict[str, Checksum]  # of its files, since tantivy checks none when it reads

    def is_untouched(self) -> bool:
        """By the sizes and times of its files, which is cheap enough for every prompt."""
        return self._all(lambda path, checksum: _size_and_time(path) == checksum.size_and_time)

    def is_intact(self) -> bool:
        return self._all(lambda path, checksum: file_checksum(path) == checksum.crc)

    def _all(self, matches: Callable[[str, Checksum], bool]) -> bool:
        try:
            return all(matches(f"{self.folder}/{name}", c) for name, c in self.checksums.items())
        except OSError:
            return False


class IndexFolder(Generic[M]):
    def __init__(self, path: Path, format: str, manifest_type: type[M]) -> None:
        """An index that another `format`, tokenizer or tantivy made counts as absent."""
        self.folder = path
        self._format = f"{format} {code_checksum(tokens)} {tantivy.tantivy.__version__}"
        self._manifest_type = manifest_type
        self._manifest_file = path / MANIFEST

    def stamp(self) -> tuple[int, int] | None:
        """Differs once another version has taken over. None while there has been none."""
        try:
            status = self._manifest_file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def load(self) -> Version[M] | None:
        try:
            saved = msgspec.msgpack.decode(self._manifest_file.read_bytes(), type=_Saved)
            manifest = msgspec.msgpack.decode(saved.manifest, type=self._manifest_type)
        except (OSError, ValueError):
            return None
        is_current = saved.format == self._format
        return (
            Version(self.folder / saved.version, manifest, saved.checksums) if is_current else None
        )

    @contextmanager
    def draft(self, base: Version[M] | None) -> Iterator[Path]:
        """An empty folder to make the next version in. Only `base` is kept beside it."""
        self._remove_versions(but=base.folder if base else None)
        folder = private_folder(private_folder(self.folder) / f"version-{os.urandom(4).hex()}")
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def publish(self, folder: Path, manifest: M, base: Version[M] | None) -> Version[M]:
        # Tantivy never changes a segment's files, so their earlier checksums still hold.
        earlier = base.checksums.items() if base else ()
        known = {name: crc for name, (crc, _) in earlier if not name.endswith(".json")}
        checksums = {
            path.name: Checksum(known.get(path.name) or file_checksum(path), _size_and_time(path))
            for path in _contents(folder)
        }
        encoded = msgspec.Raw(msgspec.msgpack.encode(manifest))
        saved = _Saved(self._format, folder.name, checksums, encoded)
        write_atomically(self._manifest_file, msgspec.msgpack.encode(saved))
        self._remove_versions(but=folder)
        return Version(folder, manifest, checksums)

    def _remove_versions(self, but: Path | None) -> None:
        for folder in set(self.folder.glob("version-*")) - {but}:
            shutil.rmtree(folder, ignore_errors=True)


class LazySearcher:
    """Can be closed until its next use, since tantivy polls an open index twice a second."""

    def __init__(self, open_searcher: Callable[[], tantivy.Searcher]) -> None:
        self._open_searcher = open_searcher
        self._searcher: tantivy.Searcher | None = None
        self._used_at = 0.0

    def open(self) -> tantivy.Searcher:
        self._used_at = time.monotonic()
        if (searcher := self._searcher) is None:
            searcher = self._searcher = self._open_searcher()
        return searcher

    def close(self) -> None:
        self._searcher = None

    def close_if_idle(self) -> None:
        if time.monotonic() - self._used_at > IDLE_SECONDS:
            self.close()


def open_index(schema: tantivy.Schema, folder: Path | None) -> tantivy.Index:
    """An empty folder gets an empty index; with none, the index is in memory."""
    index = tantivy.Index(schema, str(folder) if folder else None)
    index.config_reader("manual")
    return index


def open_searcher(folder: Path, read_only: bool = False) -> tantivy.Searcher:
    """Raises ValueError where there is no index."""
    if read_only:
        with scratch_copy(folder) as copy:
            return open_searcher(copy)
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index.searcher()


@contextmanager
def scratch_copy(folder: Path) -> Iterator[Path]:
    """For a sandbox, since tantivy writes a lock file even to read. May raise OSError."""
    try:
        scratch = TemporaryDirectory()
    except OSError:
        scratch = TemporaryDirectory(dir=SHARED_MEMORY)
    with scratch as copy:
        share(folder, Path(copy), link=os.symlink)
        yield Path(copy)


def share(
    source: Path, folder: Path, prefix: str = "", link: Callable[[Path, Path], None] = os.link
) -> None:
    """Copy the files whose names have `prefix`. Tantivy replaces files, and changes none."""
    for path in _contents(source, prefix):
        try:
            link(path, folder / path.name)
        except OSError:  # a file system without links
            shutil.copyfile(path, folder / path.name)


def _contents(folder: Path, prefix: str = "") -> list[Path]:
    names = (name for name in os.listdir(folder) if name.startswith(prefix))
    return [folder / name for name in names if not name.endswith(".lock")]


def _size_and_time(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
