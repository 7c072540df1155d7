"""A current snapshot for a process that has no daemon and may write nothing of Foreword's."""

from contextlib import suppress
from pathlib import Path

from foreword.code import analysis
from foreword.code.disk import files
from foreword.code.disk.files import File
from foreword.code.disk.listing import EVERYTHING, Listing, Rules
from foreword.code.index import build
from foreword.code.index.plan import make_plan
from foreword.code.index.snapshot import Snapshot
from foreword.code.index.store import TreeFolder
from foreword.search.folder import open_index, scratch_copy


def snapshot(home: Path, root: Path, rules: Rules) -> Snapshot:
    listing, store = Listing(root, rules), TreeFolder(home, root, rules)
    listing.look_at(EVERYTHING)
    if version := store.find():
        with suppress(OSError, ValueError), scratch_copy(version.folder) as copy:
            return _updated(copy, version.manifest.files, listing, store)
    return _updated(None, {}, listing, store)


def _updated(
    folder: Path | None, known: dict[str, File], listing: Listing, store: TreeFolder
) -> Snapshot:
    index = open_index(analysis.schema(), folder)
    plan = make_plan(listing.root, known, listing.stamps)
    if not plan.is_empty:
        plan.kept.update(build.write(index, listing.root, plan.fresh, plan.gone))
        index.reload()
    return Snapshot(listing.root, index.searcher, files.indexed(plan.kept), store.derived)
