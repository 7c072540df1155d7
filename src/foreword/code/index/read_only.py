"""A current snapshot for a process that has no daemon and may write nothing of Foreword's."""

import os
from contextlib import suppress
from pathlib import Path

from foreword.code.disk import files
from foreword.code.disk.files import File
from foreword.code.disk.listing import EVERYTHING, Listing, Rules
from foreword.code.index import build, segments
from foreword.code.index.plan import make_plan
from foreword.code.index.snapshot import Snapshot
from foreword.code.index.store import Store
from foreword.storage.scratch import scratch_folder


def snapshot(home: Path, root: Path, rules: Rules) -> Snapshot:
    listing, store = Listing(root, rules), Store(home, root, rules)
    listing.look_at(EVERYTHING)
    if version := store.load():
        with suppress(OSError, ValueError), scratch_folder() as scratch:
            segments.share(version.folder, Path(scratch), os.symlink)
            return _updated(Path(scratch), version.manifest.files, listing, store)
    return _updated(None, {}, listing, store)


def _updated(
    folder: Path | None, known: dict[str, File], listing: Listing, store: Store
) -> Snapshot:
    index = segments.open_index(folder)
    plan = make_plan(listing.root, known, listing.stamps)
    if not plan.is_empty:
        plan.kept.update(build.write(index, listing.root, plan.fresh, plan.gone))
        index.reload()
    return Snapshot(listing.root, index.searcher, files.indexed(plan.kept), store.derived)
