"""Indexes on the disk.

Each work tree has a folder, which holds a manifest and the version of the index that the manifest
names. A version is never changed. The next one is made beside it, from links to the same files,
and takes over when the manifest is replaced. So a crash at any moment leaves a whole index.
"""

import hashlib
import os
import shutil
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy.tantivy

from foreword.code import analysis
from foreword.code.disk.files import File
from foreword.code.disk.listing import Rules
from foreword.code.disk.saved_listing import SavedListing
from foreword.code.index import segments
from foreword.core.paths import private_folder, write_atomically

# What made the index. One made by anything else is built again.
FORMAT = f"2 {analysis.FORMAT} {tantivy.tantivy.__version__}"
MANIFEST = "manifest"
ROOT = "root"  # a file that holds the tree's path
UNUSED_SECONDS = 30 * 86400
MAX_STORED = 100
BLOCK_BYTES = 1 << 18


class Checksum(NamedTuple):
    crc: int
    size_and_time: tuple[int, int]  # of the file, when that was taken


class Manifest(msgspec.Struct, frozen=True):
    format: str
    version: str
    checksums: dict[str, Checksum]  # of the version's files
    files: dict[str, File]
    recent: list[str]  # files that lie in small segments
    listing: SavedListing
    updated: float


class Version(NamedTuple):
    manifest: Manifest
    folder: Path

    def is_intact(self, read_all: bool = False) -> bool:
        try:
            return all(
                _size_and_time(f"{self.folder}/{name}") == size_and_time
                and (not read_all or _crc(self.folder / name) == crc)
                for name, (crc, size_and_time) in self.manifest.checksums.items()
            )
        except OSError:
            return False


class Store:
    def __init__(self, home: Path, root: Path, rules: Rules) -> None:
        # The same folder in each worktree of a repository has the same family.
        self._family = _name(f"{rules.git_folder or root}\0{root.relative_to(rules.top)}")
        self.folder = home / "indexes" / f"{self._family}-{_name(str(root))}"
        self._root = root
        self.derived = self.folder / "derived"

    def load(self, read_all: bool = True) -> Version | None:
        """An intact index: this tree's own, else a sibling worktree's to start from."""
        siblings = sorted(self.folder.parent.glob(f"{self._family}-*"), key=_last_used)
        for folder in dict.fromkeys([self.folder, *reversed(siblings)]):
            if (version := _read(folder)) and version.is_intact(read_all):
                return version
        return None

    def owns(self, version: Version) -> bool:
        return version.folder.parent == self.folder

    def new_version(self) -> Path:
        (private_folder(self.folder) / ROOT).write_bytes(os.fsencode(self._root))
        return private_folder(self.folder / f"version-{os.urandom(4).hex()}")

    def save(self, manifest: Manifest) -> None:
        write_atomically(self.folder / MANIFEST, msgspec.msgpack.encode(manifest))
        self.remove_versions(but=manifest.version)

    def remove_versions(self, but: str) -> None:
        for version in self.folder.glob("version-*"):
            if version.name != but:
                shutil.rmtree(version, ignore_errors=True)

    def mark_used(self) -> None:
        with suppress(OSError):
            os.utime(self.folder)


def checksums(version: Path, earlier: Mapping[str, Checksum]) -> dict[str, Checksum]:
    """Tantivy never changes a segment's files, so their earlier checksums still hold."""
    known = {name: crc for name, (crc, _) in earlier.items() if not name.endswith(".json")}
    return {
        path.name: Checksum(known.get(path.name) or _crc(path), _size_and_time(path))
        for path in segments.contents(version)
    }


def unwanted(home: Path) -> Iterator[Path]:
    """The indexes of folders that are gone, or that nobody has searched for long."""
    folders = sorted((home / "indexes").glob("*"), key=_last_used, reverse=True)
    for place, folder in enumerate(folders):
        is_old = place >= MAX_STORED or time.time() - _last_used(folder) > UNUSED_SECONDS
        if is_old or not _has_root(folder):
            yield folder


def _has_root(folder: Path) -> bool:
    try:
        return os.path.isdir((folder / ROOT).read_bytes())
    except OSError:
        return False


def _read(folder: Path) -> Version | None:
    try:
        manifest = msgspec.msgpack.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, ValueError):
        return None
    return Version(manifest, folder / manifest.version) if manifest.format == FORMAT else None


def _size_and_time(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _crc(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            value = zlib.crc32(block, value)
    return value


def _last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except OSError:
        return 0


def _name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
