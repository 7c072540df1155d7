"""What has been installed where, and the backups, so that an uninstall can undo exactly that."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from foreword.core.paths import private_folder, write_atomically
from foreword.install.spec import Target


class Install(msgspec.Struct, frozen=True):
    host: str
    folder: str  # the project, or the host's own folder
    is_project: bool


class Manifest(msgspec.Struct):
    installs: list[Install] = []
    created: list[str] = []  # files and folders that did not exist before

    def note_created(self, path: Path) -> None:
        missing = [str(each) for each in (path, *path.parents) if not os.path.lexists(each)]
        self.created += [each for each in missing if each not in self.created]

    def remove_created(self, path: Path) -> None:
        """The file, and the folders made for it that are now empty."""
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.parents:
                if str(folder) not in self.created:
                    break
                folder.rmdir()
        self.created = [each for each in self.created if os.path.lexists(each)]


def load(home: Path) -> Manifest:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_file(home).read_bytes(), type=Manifest)
    return Manifest()


def save(home: Path, manifest: Manifest) -> None:
    if manifest != load(home):
        private_folder(_file(home).parent)
        write_atomically(_file(home), msgspec.json.encode(manifest))


def first_backup(path: Path, target: Target) -> Path:
    """Of a file before Foreword went into it. It lies beside the file, but not in a project."""
    if target.is_project:
        return latest_backup(path, target).with_suffix(".first")
    return path.with_name(f"{path.name}.before-foreword")


def latest_backup(path: Path, target: Target) -> Path:
    """Of a file or folder before any later change."""
    return target.data_folder / "backups" / f"{path.name}.{zlib.crc32(bytes(path)):08x}.latest"


def back_up(content: bytes, backup: Path) -> None:
    private_folder(backup.parent)
    write_atomically(backup, content)


def _file(home: Path) -> Path:
    return home / "hooks" / "installs.json"
