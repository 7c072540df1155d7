"""Bringing a stored index in line with a listing, one whole version at a time."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from foreword.code.disk.listing import Listing
from foreword.code.index import build
from foreword.code.index.plan import Plan
from foreword.code.index.store import Manifest, TreeFolder, TreeVersion, is_sound
from foreword.search.folder import share
from foreword.search.joining import segment_ids

FILES_FOR_AN_ESTIMATE = 500
# A segment of more files than this stays until tantivy merges it.
MAX_RECENT_FILES = 20


class _Draft(NamedTuple):
    folder: Path
    total: int
    started: float


class Updater:
    def __init__(self, store: TreeFolder) -> None:
        self.store = store
        self.current: TreeVersion | None = None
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

    def base(self, read_all: bool) -> TreeVersion | None:
        """The version that the next one starts from. It may be a sibling worktree's."""
        if self.current and is_sound(self.current, read_all):
            return self.current
        return self.store.find(read_all)

    def update(
        self,
        listing: Listing,
        base: TreeVersion | None,
        plan: Plan,
        workers: int,
        meanwhile: Callable[[], object],
    ) -> TreeVersion:
        if base and self.store.owns(base) and plan.is_empty:
            manifest = replace(base.manifest, files=plan.kept, listing=listing.save())
            is_same = manifest == base.manifest
            self.current = base if is_same else self.store.publish(base.folder, manifest, base)
            return self.current
        self.store.create()
        with self.store.draft(base) as folder:
            try:
                if base:
                    share(base.folder, folder)
            except FileNotFoundError:  # a sibling's version, which has been superseded meanwhile
                return self.update(listing, None, plan.redoing(plan.kept), workers, meanwhile)
            listed, recent = listing.save(), base.manifest.recent if base else []
            # Each edit adds a segment. Writing the edited files again empties those, at far less
            # cost than the merge of the whole index that would otherwise come.
            if base and len(segment_ids(folder)) >= build.MERGE_AT - 1:
                plan, recent = plan.redoing(recent), []
            self._draft = _Draft(folder, len(plan.fresh), time.monotonic())
            try:
                if plan.is_small:
                    written = build.write(folder, listing.root, plan.fresh, plan.gone)
                    if len(written) <= MAX_RECENT_FILES:
                        recent = sorted({*recent, *written})
                else:
                    written = build.write_in_workers(folder, listing.root, plan, workers, meanwhile)
            finally:
                self._draft = None
            manifest = Manifest(plan.kept | written, recent, listed, time.time())
            self.current = self.store.publish(folder, manifest, base)
        return self.current
