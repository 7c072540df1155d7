"""Bringing a stored index in line with a listing, one whole version at a time."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from foreword.code.disk.listing import Listing
from foreword.code.index import build, segments, store
from foreword.code.index.plan import Plan
from foreword.code.index.store import Manifest, Store, Version

FILES_FOR_AN_ESTIMATE = 500
# A segment of more files than this stays until tantivy merges it.
MAX_RECENT_FILES = 20


class _Draft(NamedTuple):
    folder: Path
    total: int
    started: float


class Updater:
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

    def base(self, read_all: bool) -> Version | None:
        """The version that the next one starts from. It may be a sibling worktree's."""
        if self.current and self.current.is_intact(read_all):
            return self.current
        return self.store.load(read_all)

    def update(
        self,
        listing: Listing,
        base: Version | None,
        plan: Plan,
        workers: int,
        meanwhile: Callable[[], object],
    ) -> Version:
        if base and self.store.owns(base) and plan.is_empty:
            manifest = replace(base.manifest, files=plan.kept, listing=listing.save())
        else:
            manifest = self._write(listing, base, plan, workers, meanwhile)
        if not base or manifest != base.manifest:
            self.store.save(manifest)
        self.current = Version(manifest, self.store.folder / manifest.version)
        return self.current

    def _write(
        self,
        listing: Listing,
        base: Version | None,
        plan: Plan,
        workers: int,
        meanwhile: Callable[[], object],
    ) -> Manifest:
        self.store.remove_versions(but=base.folder.name if base else "")
        folder = self.store.new_version()
        try:
            if base:
                segments.share(base.folder, folder)
        except FileNotFoundError:  # a sibling's version, which has been superseded meanwhile
            return self._write(listing, None, plan.redoing(plan.kept), workers, meanwhile)
        listed, recent = listing.save(), base.manifest.recent if base else []
        # Each edit adds a segment. Writing the edited files again empties those, at far less cost
        # than the merge of the whole index that would otherwise come.
        if base and segments.count(folder) >= segments.MERGE_AT - 1:
            plan, recent = plan.redoing(recent), []
        self._draft = _Draft(folder, len(plan.fresh), time.monotonic())
        try:
            if plan.is_small:
                written = build.write(
                    segments.open_index(folder), listing.root, plan.fresh, plan.gone
                )
                if len(written) <= MAX_RECENT_FILES:
                    recent = sorted({*recent, *written})
            else:
                written = build.write_in_workers(folder, listing.root, plan, workers, meanwhile)
            return Manifest(
                format=store.FORMAT,
                version=folder.name,
                checksums=store.checksums(folder, base.manifest.checksums if base else {}),
                files=plan.kept | written,
                recent=recent,
                listing=listed,
                updated=time.time(),
            )
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        finally:
            self._draft = None
