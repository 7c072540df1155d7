"""The state of a target's index, read from the index itself."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from foreword.code import targets
from foreword.code.disk import clones, files
from foreword.code.index.store import Manifest, TreeFolder
from foreword.code.ranking.sources import SourceLoader
from foreword.code.sync.tree import job_name
from foreword.code.sync.trees import Trees
from foreword.code.targets import Target
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.text.plurals import counted

MAX_EXAMPLES = 20

State = Literal["refused", "absent", "building", "failed", "empty", "partial", "ready"]


class Report(Struct):
    path: str
    state: State = "absent"
    summary: str = ""
    files: int = 0  # that can be searched now, whatever the state
    updated: float | None = None
    done: int = 0  # of the build that is under way
    total: int = 0
    skipped: dict[str, int] = {}  # how many files or whole folders, for each reason
    skipped_examples: dict[str, list[str]] = {}
    watched: bool = False
    by_meaning: bool = False  # besides by words


def of(
    log: Log,
    scheduler: Scheduler,
    trees: Trees,
    loader: SourceLoader,
    request: Request,
    target: Target,
) -> Report:
    if target.refusal:
        return Report(target.name, "refused", f"not indexed: {target.refusal}")
    report = Report(target.name)
    if tree := trees.loaded(target.root):
        tree.poll()
        report.watched = tree.watcher.is_working
        report.by_meaning = loader.has_vectors(target.root)
        report.done, report.total = tree.updater.progress()
    is_building = bool(tree and tree.is_behind and (report.total or not tree.snapshot))
    version = tree.updater.current if tree else None
    manifest = version.manifest if version and version.is_untouched() else _stored(request, target)
    if manifest:
        _count(report, manifest)

    if is_building:
        progress = f"{report.done:,} of {report.total:,} files" if report.total else "listing files"
        report.state, report.summary = "building", f"building: {progress}"
    elif not manifest and clones.job_name(target.url) in scheduler.pending():
        report.state, report.summary = "building", "building: the repository is being cloned"
    elif failure := tree.failure if tree else _logged_failure(log, target):
        report.state, report.summary = "failed", f"failed: {failure}"
    elif manifest:
        report.state, report.summary = _describe(report, manifest.listing.limit)
    else:
        report.summary = "not indexed yet; the next prompt starts that, or run `foreword index`"
    if tree and tree.watcher.problem:
        report.summary += f"; it is polled, as it cannot be watched ({tree.watcher.problem})"
    return report


def _describe(report: Report, limit: str) -> tuple[State, str]:
    """Of an index that is built."""
    count = counted(report.files, "file")
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in report.skipped.items())
    skipped = reasons and f" (skipped: {reasons})"
    if limit:
        return "partial", f"partial: {count}, stopped at the limit of {limit}{skipped}"
    if not report.files:
        return "empty", f"empty: there is no source file to index{skipped}"
    return (
        "ready",
        f"ready: {count}{', searched by words and meaning' * report.by_meaning}{skipped}",
    )


def _logged_failure(log: Log, target: Target) -> str:
    fault = log.standing(job_name(target.root)) or log.standing(clones.job_name(target.url))
    return fault.cause if fault else ""


def _stored(request: Request, target: Target) -> Manifest | None:
    store = TreeFolder(request.home, target.root, targets.rules_for(request, target.root))
    version = store.find()
    return version.manifest if version and store.owns(version) else None


def _count(report: Report, manifest: Manifest) -> None:
    report.files, report.updated = len(files.indexed(manifest.files)), manifest.updated
    by_content = {path: file.skipped for path, file in manifest.files.items() if file.skipped}
    reasons = manifest.listing.skipped | by_content
    report.skipped = dict(Counter(reasons.values()).most_common())
    for path, reason in sorted(reasons.items()):
        if len(examples := report.skipped_examples.setdefault(reason, [])) < MAX_EXAMPLES:
            examples.append(path)
