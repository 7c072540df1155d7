"""Writing files into an index: a few in this process, many in a worker on each core."""

import shutil
import threading
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import tantivy

from foreword.code import analysis
from foreword.code.disk import files
from foreword.code.disk.files import File, Stamp
from foreword.code.index import segments
from foreword.core.paths import private_folder

# Up to this much is done sooner than a worker can start.
FEW_FILES = 300
FEW_BYTES = 1_000_000
# Less than this does not repay starting another process.
BYTES_A_WORKER = 500_000
WRITER_BYTES = 64_000_000
PARTS = "parts"
PROGRESS = "parts/progress"

# Each build takes every core. With two, a small repository need not wait for a huge one.
_BUILDS_AT_ONCE = threading.Semaphore(2)
# Threads share the interpreter with prompts, and gain nothing by running together.
_ONE_AT_A_TIME = threading.Lock()


class Plan(NamedTuple):
    kept: dict[str, File]
    fresh: dict[str, Stamp]  # to be read and indexed
    gone: list[str]  # to be taken out first

    @property
    def is_empty(self) -> bool:
        return not (self.fresh or self.gone)

    @property
    def is_small(self) -> bool:
        return len(self.fresh) <= FEW_FILES and _size(self.fresh) <= FEW_BYTES

    def redoing(self, paths: Collection[str]) -> "Plan":
        again = {path: self.kept[path].stamp for path in paths if path in self.kept}
        kept = {path: file for path, file in self.kept.items() if path not in again}
        return Plan(kept, self.fresh | again, [*self.gone, *again])


def plan(
    root: Path,
    known: Mapping[str, File],
    stamps: Mapping[str, Stamp],
    suspects: Collection[str] = (),
    among: Collection[str] | None = None,
) -> Plan:
    """Content decides, where a stamp has moved or where a suspect's may not have had time to.

    With `among`, every other path is taken to be as `known` has it.
    """
    kept, fresh, gone = dict(known), {}, []
    for path in {**stamps, **known} if among is None else sorted(among):
        file, stamp = known.get(path), stamps.get(path)
        if file and file.stamp == stamp and path not in suspects:
            continue
        if file and stamp and file.stamp[0] == stamp[0] and _digest(root, path) == file.digest:
            kept[path] = File(stamp, file.digest, file.skipped)
            continue
        if file:
            del kept[path]
            gone.append(path)
        if stamp:
            fresh[path] = stamp
    return Plan(kept, fresh, gone)


def write(
    index: tantivy.Index,
    root: Path,
    fresh: Mapping[str, Stamp],
    gone: Collection[str] = (),
    step: Callable[[], object] = lambda: None,
) -> dict[str, File]:
    writer = index.writer(WRITER_BYTES, num_threads=1)
    for path in gone:
        writer.delete_documents_by_term("path", path)
    written = {}
    for path, stamp in fresh.items():
        data = files.read(root, path)
        if data is None:
            written[path] = File(stamp, b"", "unreadable")
        else:
            written[path] = File(stamp, files.digest(data), _add(writer, path, files.decode(data)))
        step()
    writer.commit()
    writer.wait_merging_threads()
    return written


def write_here(folder: Path, root: Path, plan: Plan) -> dict[str, File]:
    with _ONE_AT_A_TIME:
        return write(segments.open_index(folder), root, plan.fresh, plan.gone)


def write_in_workers(
    folder: Path, root: Path, plan: Plan, max_workers: int, meanwhile: Callable[[], object]
) -> dict[str, File]:
    """Each worker writes an index of its own, and their segments then join those in `folder`."""
    from foreword.core.workers import cores, workers

    count = min(max_workers or cores(), _size(plan.fresh) // BYTES_A_WORKER + 1)
    by_size = sorted(plan.fresh.items(), key=lambda item: item[1])
    parts = [private_folder(folder / PARTS / str(number)) for number in range(count)]
    with _BUILDS_AT_ONCE, workers(count) as pool:
        shares = [
            pool.submit(_write_part, part, root, dict(by_size[number::count]), folder / PROGRESS)
            for number, part in enumerate(parts)
        ]
        meanwhile()
        written = {path: file for share in shares for path, file in share.result().items()}
        pool.submit(_assemble, folder, root, parts, plan.gone).result()
    return written


def files_written(folder: Path) -> int:
    """How far the workers on `folder` have got."""
    try:
        return (folder / PROGRESS).stat().st_size
    except OSError:
        return 0


def _write_part(part: Path, root: Path, fresh: dict[str, Stamp], progress: Path) -> dict[str, File]:
    with progress.open("ab", buffering=0) as tally:
        by_path = dict(sorted(fresh.items()))  # so that progress is even
        return write(segments.open_index(part), root, by_path, step=lambda: tally.write(b"."))


def _assemble(folder: Path, root: Path, parts: list[Path], gone: list[str]) -> None:
    index = segments.open_index(folder)
    if gone:
        write(index, root, {}, gone)
    segments.join(folder, parts)
    shutil.rmtree(folder / PARTS)
    if segments.count(folder) >= segments.MERGE_AT:  # merge now, so that no edit waits for it
        write(segments.open_index(folder), root, {})


def _add(writer: tantivy.IndexWriter, path: str, text: str) -> str:
    """Returns why the file was left out, if it was."""
    if reason := files.why_not_source(path, text):
        return reason
    try:
        record = analysis.analyse(path, text)
    except Exception as error:  # one odd file must not cost the rest
        return f"could not be analysed ({type(error).__name__})"
    if record is None:
        return "not source"
    writer.add_document(analysis.document(record))
    return ""


def _digest(root: Path, path: str) -> bytes:
    data = files.read(root, path)
    return b"" if data is None else files.digest(data)


def _size(stamps: Mapping[str, Stamp]) -> int:
    return sum(stamp[0] for stamp in stamps.values())
