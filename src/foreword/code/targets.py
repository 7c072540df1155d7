"""Which folders a request searches, and a current snapshot of each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from foreword.code.disk import clones, scope
from foreword.code.disk.clones import Clones
from foreword.code.disk.listing import Rules
from foreword.code.index import read_only
from foreword.code.index.snapshot import Snapshot
from foreword.code.sync.tree import Tree
from foreword.code.sync.trees import Trees
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.settings.folders import real_path
from foreword.text.cutting import valid


class Target(NamedTuple):
    name: str  # for people: the folder, or the URL without credentials
    root: Path
    url: str = ""
    refusal: str = ""  # why it is not searched

    @property
    def lacks_clone(self) -> bool:
        return bool(self.url) and not clones.exists(self.root)


class Snapshots(NamedTuple):
    ready: list[Snapshot]
    notes: list[str]  # about each target that was skipped, or is not up to date


class Targets:
    def __init__(self, log: Log, trees: Trees, clones: Clones, read_only: bool) -> None:
        self._log = log
        self.trees = trees
        self.clones = clones
        self.read_only = read_only

    def snapshots(self, request: Request, deadline: float) -> Snapshots:
        """For a prompt. It waits for changes to be taken in, but never past `deadline`."""
        found = self.configured(request)
        explicit = bool(request.settings.search_paths)
        searched = [
            {"path": t.name, "explicit": explicit, "remote": bool(t.url)}
            for t in found
            if not t.refusal
        ]
        skipped = [{"path": t.name, "reason": t.refusal} for t in found if t.refusal]
        self._log.debug(request, "targets", targets=searched, skipped=skipped)
        result = Snapshots([], [])
        # All of them are at work while the first is waited for.
        trees = [self.start(request, target) for target in found]
        for target, tree in zip(found, trees, strict=True):
            snapshot, note = self.finish(request, target, tree, deadline)
            if snapshot:
                result.ready.append(snapshot)
            if note:
                result.notes.append(f"{target.name} {note}")
                self._log.debug(request, "skip_target", path=target.name, reason=note)
        if not searched:
            self._log.debug(request, "skip", reason="no safe search targets")
        return result

    def configured(self, request: Request) -> list[Target]:
        """The `searchPaths`, or else the session's own work tree."""
        if not request.settings.search_paths:
            return [self._local(request, request.workspace.root)]
        targets = self.named(request, request.settings.search_paths)
        extra = [target for target in targets if not target.refusal][request.settings.max_targets :]
        return [
            t._replace(refusal="searchPaths has more entries than maxTargets allows")
            if t in extra
            else t
            for t in targets
        ]

    def named(self, request: Request, entries: Sequence[str]) -> list[Target]:
        """A folder is its own root, even inside a repository."""
        targets: dict[Path, Target] = {}
        for entry in entries:
            if clones.is_url(entry):
                root = clones.folder_of(request.home, entry)
                target = Target(clones.public(entry), root, entry)
            else:
                is_at_home = entry == "~" or entry.startswith("~/")
                path = request.user_home / entry[2:] if is_at_home else request.folder / entry
                target = self._local(request, Path(real_path(path)))
            targets.setdefault(target.root, target)
        return list(targets.values())

    def start(self, request: Request, target: Target, sweep: bool = False) -> Tree | None:
        """Set off the work that makes a target current, without waiting for it."""
        if target.refusal or self.read_only:
            return None

        def load() -> Tree:
            rules = rules_for(request, target.root)
            return self.trees.use(request, target.root, rules, sweep)

        if target.url:
            self.clones.schedule(request, target.url, then=load)
        return None if target.lacks_clone else load()

    def finish(
        self, request: Request, target: Target, tree: Tree | None, deadline: float
    ) -> tuple[Snapshot | None, str]:
        """The best snapshot to be had by `deadline`, and what is wrong where it is not current."""
        if target.refusal:
            return None, f"is not indexed: {target.refusal}"
        if tree is None:
            if target.lacks_clone:
                return None, "has not been cloned yet"
            rules = rules_for(request, target.root)
            return read_only.snapshot(request.home, target.root, rules), ""
        if not tree.wait(deadline):
            return tree.snapshot, "is still being indexed"
        return tree.snapshot, tree.failure and f"could not be indexed: {tree.failure}"

    def _local(self, request: Request, root: Path) -> Target:
        return Target(valid(str(root)), root, refusal=self._why_refused(request, root))

    def _why_refused(self, request: Request, root: Path) -> str:
        blocked = scope.blocked(request)
        if str(root) in blocked:
            return blocked[str(root)]
        if not root.is_dir():
            return "it is a file" if root.is_file() else "there is no such folder"
        workspace = _at(request, root).workspace
        if root != workspace.root:  # what a work tree leaves out cannot be reached by name either
            for folder in root.parents:
                if workspace.root in folder.parents and str(folder) in blocked:
                    return blocked[str(folder)]
        is_known = workspace.git_folder or self.trees.loaded(root)
        return "" if is_known else scope.why_too_broad(root)


def rules_for(request: Request, root: Path) -> Rules:
    """The target's own `.foreword.json` counts, whoever asks."""
    there = _at(request, root)
    settings, workspace = there.settings, there.workspace
    return Rules(
        workspace.root,
        workspace.git_folder,
        frozenset(scope.blocked(request) | scope.blocked(there)),
        settings.include_text_files,
        settings.exclude_patterns,
    )


def _at(request: Request, root: Path) -> Request:
    return request if root == request.workspace.root else request.at(root)
