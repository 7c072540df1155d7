"""Installing into one host and uninstalling from it. Each change is planned before any is made."""

import copy
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from foreword.core.health import Check
from foreword.core.paths import private_folder
from foreword.errors import ForewordError
from foreword.hosts.common.fields import Json
from foreword.install import config_files, launcher, manifest, peers, versions
from foreword.install.entries import WrongShape, prune
from foreword.install.hosts import SETUPS
from foreword.install.spec import SettingsFile, Setup, Target


class Change(NamedTuple):
    path: Path
    old: bytes | None
    new: bytes | None  # None removes the file
    is_first: bool = False  # whether the file has nothing of ours yet


class Peer(NamedTuple):
    name: str
    path: Path
    host_settings: Json


class Installer:
    def __init__(self, host: str, target: Target) -> None:
        self.setup: Setup = SETUPS[host](target)
        self.host, self.target = host, target
        folder = target.root if target.is_project else self.setup.folder
        self.record = manifest.Install(host, str(folder), target.is_project)
        self._manifest = manifest.load(target.data_folder)

    def is_host_present(self) -> bool:
        return bool(self.target.which(self.setup.program)) or self.setup.folder.is_dir()

    def blockers(self) -> list[Check]:
        """What keeps hooks that are in place from working, and only the user can change."""
        found = self.setup.blockers()
        for file in self.setup.files:
            if not file.takes_bom and (config_files.read(file.path) or b"").startswith(BOM_UTF8):
                detail = f"{self.setup.title} cannot read {file.path}"
                detail += ", which starts with a byte order mark"
                found.append(Check(self.host, "fault", detail, "save it as UTF-8 without one"))
        installs = manifest.load(self.target.data_folder).installs
        is_in_project = manifest.Install(self.host, str(self.target.root), True) in installs
        is_for_user = any(each.host == self.host and not each.is_project for each in installs)
        if is_in_project and is_for_user and not self.setup.merges_hooks:
            detail = "Each hook runs twice here, once for you and once for this project"
            found.append(Check(self.host, "fault", detail, "run `foreword uninstall --project`"))
        return found

    def is_installed(self) -> bool:
        return self.record in self._manifest.installs or bool(self.plan_uninstall([]))

    def peers(self) -> Iterator[Peer]:
        for file in self.setup.files:
            with suppress(ForewordError):
                settings = file.read()[1]
                for name in sorted(peers.take_out(copy.deepcopy(settings))):
                    yield Peer(name, file.path, settings)
        for folder in filter(Path.is_dir, self.setup.peer_folders):
            yield Peer(peers.SEMBLE_HOOKS, folder, {})

    def plan_install(self, replace: bool = False) -> list[Change]:
        with_peers = {peer.path for peer in self.peers()} if replace else set()
        files = [file for file in self.setup.files if file.entries or file.path in with_peers]
        own = [
            Change(path, config_files.read(path), text.encode())
            for path, text in self.setup.own_files.items()
        ]
        planned = own + [self._install_into(file, replace) for file in files]
        return [change for change in planned if change.old != change.new]

    def plan_uninstall(self, errors: list[str]) -> list[Change]:
        """A file that cannot be read adds to `errors`, and does not hold up the others."""
        changes = []
        for file in self.setup.files:
            try:
                changes += [self._uninstall_from(file)] if file.entries else []
            except ForewordError as error:
                errors.append(str(error))
        changes += [Change(path, config_files.read(path), None) for path in self.setup.own_files]
        return [change for change in changes if change.old != change.new]

    def install(self, changes: list[Change], replace: bool = False) -> None:
        if changes:
            versions.refuse_if_too_old(self.setup, self.target)
        for change in changes:
            config_files.check_writable(change.path)
        self._manifest = manifest.load(self.target.data_folder)
        launcher.write(self.target.data_folder, self.host)
        for change in changes:
            self._manifest.note_created(change.path)
        if self.record not in self._manifest.installs:
            self._manifest.installs.append(self.record)
        manifest.save(self.target.data_folder, self._manifest)
        for change in changes:
            self._apply(change)
        for folder in filter(Path.is_dir, self.setup.peer_folders if replace else []):
            aside = manifest.latest_backup(folder, self.target)
            private_folder(aside.parent)
            shutil.rmtree(aside, ignore_errors=True)
            shutil.move(folder, aside)

    def uninstall(self, changes: list[Change]) -> None:
        home = self.target.data_folder
        self._manifest = manifest.load(home)
        self._manifest.installs = [each for each in self._manifest.installs if each != self.record]
        if not any(each.host == self.host for each in self._manifest.installs):
            launcher.remove(home, self.host)  # open sessions still have the hooks
        try:
            for change in changes:
                config_files.check_writable(change.path)
                self._apply(change)
                first = manifest.first_backup(change.path, self.target)
                if (content := config_files.read(first)) is not None:
                    kept = manifest.latest_backup(change.path, self.target).with_suffix(".original")
                    manifest.back_up(content, kept)
                    first.unlink()
        finally:
            manifest.save(home, self._manifest)

    def _install_into(self, file: SettingsFile, replace: bool) -> Change:
        content, old = file.read()
        is_first = bool(file.entries) and _removed(file, old) == old
        return Change(file.path, content, _with_ours(file, content, replace), is_first)

    def _uninstall_from(self, file: SettingsFile) -> Change:
        content, old = file.read()
        if (new := _removed(file, old)) == old:
            return Change(file.path, content, content)
        original: Json = {}
        with suppress(ForewordError):
            first = config_files.read(manifest.first_backup(file.path, self.target))
            original = config_files.parse(file.path, first, file.syntax)
            if first is not None and _with_ours(file, first) == content:  # untouched since
                return Change(file.path, content, first)
        prune(new, old, original)
        updated = config_files.updated(file.path, content, file.syntax, new)
        is_needless = updated.strip() in (b"", b"{}") and str(file.path) in self._manifest.created
        return Change(file.path, content, None if is_needless else updated)

    def _apply(self, change: Change) -> None:
        path = change.path
        if config_files.read(path) != change.old:
            raise ForewordError(f"{path} changed while it was being edited; try again")
        if change.old is not None:
            backup = manifest.first_backup if change.is_first else manifest.latest_backup
            manifest.back_up(change.old, backup(path, self.target))
        if change.new is None:
            self._manifest.remove_created(path)
        else:
            if path in self.setup.own_files and path.is_symlink():
                path.unlink()  # one that came with a clone could lead to any file
            config_files.write(path, change.new)


def _with_ours(file: SettingsFile, content: bytes | None, replace: bool = False) -> bytes | None:
    old = config_files.parse(file.path, content, file.syntax)
    new = copy.deepcopy(old)
    try:
        if replace:
            peers.take_out(new)
        for entry in file.entries:
            entry.add(new)
    except WrongShape as error:
        cause = f"in {file.path}, {error}, so it was left alone"
        raise ForewordError(cause, "fix it and try again") from None
    prune(new, old, {})
    return content if new == old else config_files.updated(file.path, content, file.syntax, new)


def _removed(file: SettingsFile, settings: Json) -> Json:
    settings = copy.deepcopy(settings)
    for entry in file.entries:
        entry.remove(settings)
    return settings
