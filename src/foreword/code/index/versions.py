"""Bringing a stored index in line with a listing, one whole version at a time."""

import os
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from foreword.code.disk.listing import Listing
from foreword.code.index import build, segments, store
from foreword.code.index.store import Manifest, Store

FILES_FOR_AN_ESTIMATE = 500
# A segment of more files than this stays until tantivy merges it.
MAX_RECENT_FILES = 20


class Version(NamedTuple):
    manifest: Manifest
    folder: Path
    seal: dict[str, tuple[int, int]]  # the size and time of each of its files

    @classmethod
    def at(cls, manifest: Manifest, folder: Path) -> "Version":
        return cls(manifest, folder, _seal([f"{folder}/{name}" for name in manifest.checksums]))

    def is_intact(self) -> bool:
        """Whether its files are still as they were when their checksums were taken."""
        try:
            return _seal(self.seal) == self.seal
        except OSError:
            return False


class _Draft(NamedTuple):
    folder: Path
    total: int
    started: float


class Versions:
    def __init__(self, place: Store) -> None:
        self.store = place
        self.current: Version | None = None
        self._draft: _Draft | None = None

    def progress(self) -> tuple[int, int]:
        """Files done and in all, of the build that is under way."""
        draft = self._draft
        return (build.files_written(draft.folder), draft.total) if draft else (0, 0)

    def seconds_left(self) -> float:
        """An estimate for that build; 0 while it is too early to tell."""
        draft = self._draft
        if not draft or (done := build.files_written(draft.folder)) < FILES_FOR_AN_ESTIMATE:
            return 0
        return (time.monotonic() - draft.started) * (draft.total - done) / done

    def base(self) -> Version | None:
        """The version that the next one starts from. It may be a sibling worktree's."""
        if self.current and self.current.is_intact():
            return self.current
        found = self.store.load()
        return Version.at(*found) if found else None

    def update(
        self,
        listing: Listing,
        base: Version | None,
        plan: build.Plan,
        workers: int,
        meanwhile: Callable[[], object],
    ) -> Version:
        if base and base.folder.parent == self.store.folder and plan.is_empty:
            manifest = replace(
                base.manifest, files=plan.kept, skipped=dict(listing.skipped), limit=listing.limit
            )
            version = base._replace(manifest=manifest)
        else:
            version = self._next(listing, base, plan, workers, meanwhile)
        if not base or version.manifest != base.manifest:
            self.store.save(version.manifest)
        self.current = version
        return version

    def _next(
        self,
        listing: Listing,
        base: Version | None,
        plan: build.Plan,
        workers: int,
        meanwhile: Callable[[], object],
    ) -> Version:
        self.store.remove_versions(but=base.folder.name if base else "")
        folder = self.store.new_version()
        try:
            if base:
                segments.share(base.folder, folder)
        except FileNotFoundError:  # a sibling's version, which has been superseded meanwhile
            return self._next(listing, None, plan.redoing(plan.kept), workers, meanwhile)
        skipped, recent = dict(listing.skipped), base.manifest.recent if base else []
        # Each edit adds a segment. Writing the edited files again empties those, at far less cost
        # than the merge of the whole index that would otherwise come.
        if base and segments.count(folder) >= segments.MERGE_AT - 1:
            plan, recent = plan.redoing(recent), []
        self._draft = _Draft(folder, len(plan.fresh), time.monotonic())
        try:
            if plan.is_small:
                written = build.write_here(folder, listing.root, plan)
                if len(written) <= MAX_RECENT_FILES:
                    recent = sorted({*recent, *written})
            else:
                written = build.write_in_workers(folder, listing.root, plan, workers, meanwhile)
            manifest = Manifest(
                format=store.FORMAT,
                version=folder.name,
                checksums=store.checksums(folder, base.manifest.checksums if base else {}),
                files=plan.kept | written,
                recent=recent,
                skipped=skipped,
                limit=listing.limit,
                updated=time.time(),
            )
        except BaseException:
            store.remove(folder)
            raise
        finally:
            self._draft = None
        return Version.at(manifest, folder)


def _seal(paths: Collection[str]) -> dict[str, tuple[int, int]]:
    return {path: ((status := os.stat(path)).st_size, status.st_mtime_ns) for path in paths}
