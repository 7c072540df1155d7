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
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import tantivy.tantivy

from foreword.code import analysis
from foreword.code.disk.files import File
from foreword.code.disk.listing import Rules
from foreword.core.paths import private_folder, write_atomically

# What made the index. One made by anything else is built again.
FORMAT = f"1 {analysis.FORMAT} {tantivy.tantivy.__version__}"
MANIFEST = "manifest"
ROOT = "root"  # a file that holds the tree's path
UNUSED_SECONDS = 30 * 86400
MAX_STORED = 100
BLOCK_BYTES = 1 << 18


class Manifest(msgspec.Struct, frozen=True):
    format: str
    version: str
    checksums: dict[str, int]  # of the version's files
    files: dict[str, File]
    recent: list[str]  # files that lie in small segments
    skipped: dict[str, str]  # what the listing left out, and why
    limit: str
    updated: float


class Store:
    def __init__(self, home: Path, root: Path, rules: Rules) -> None:
        # The same folder in each worktree of a repository has the same family.
        self._family = _name(f"{rules.git_folder or root}\0{root.relative_to(rules.top)}")
        self.folder = home / "indexes" / f"{self._family}-{_name(str(root))}"
        self._root = root
        self.derived = self.folder / "derived"

    def manifest(self) -> Manifest | None:
        return _read_manifest(self.folder)

    def load(self) -> tuple[Manifest, Path] | None:
        """A sound index and its place: this tree's own, else a sibling worktree's to start from."""
        siblings = sorted(self.folder.parent.glob(f"{self._family}-*"), key=last_used)
        for folder in dict.fromkeys([self.folder, *reversed(siblings)]):
            if manifest := _read_manifest(folder):
                with suppress(OSError):
                    if checksums(folder / manifest.version, {}) == manifest.checksums:
                        return manifest, folder / manifest.version
        return None

    def new_version(self) -> Path:
        (private_folder(self.folder) / ROOT).write_bytes(os.fsencode(self._root))
        return private_folder(self.folder / f"version-{os.urandom(4).hex()}")

    def save(self, manifest: Manifest) -> None:
        write_atomically(self.folder / MANIFEST, msgspec.msgpack.encode(manifest))
        self.remove_versions(but=manifest.version)

    def remove_versions(self, but: str) -> None:
        for version in self.folder.glob("version-*"):
            if version.name != but:
                remove(version)

    def mark_used(self) -> None:
        with suppress(OSError):
            os.utime(self.folder)


def contents(version: Path) -> list[Path]:
    return [path for path in version.iterdir() if path.suffix != ".lock"]


def checksums(version: Path, earlier: dict[str, int]) -> dict[str, int]:
    """Tantivy never changes a segment's files, so their earlier checksums still hold."""
    known = {name: value for name, value in earlier.items() if not name.endswith(".json")}
    return {path.name: known.get(path.name) or _checksum(path) for path in contents(version)}


def unwanted(home: Path) -> Iterator[Path]:
    """The indexes of folders that are gone, or that nobody has searched for long."""
    folders = sorted((home / "indexes").glob("*"), key=last_used, reverse=True)
    for place, folder in enumerate(folders):
        is_old = place >= MAX_STORED or time.time() - last_used(folder) > UNUSED_SECONDS
        if is_old or not _has_root(folder):
            yield folder


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _has_root(folder: Path) -> bool:
    try:
        return os.path.isdir((folder / ROOT).read_bytes())
    except OSError:
        return False


def _read_manifest(folder: Path) -> Manifest | None:
    try:
        manifest = msgspec.msgpack.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, ValueError):
        return None
    return manifest if manifest.format == FORMAT else None


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            value = zlib.crc32(block, value)
    return value


def last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except OSError:
        return 0


def _name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
