"""Writing files into an index: a few in this process, many in a worker on each core."""

import shutil
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import tantivy
from msgspec.structs import replace

from foreword.code import analysis
from foreword.code.disk import files
from foreword.code.disk.files import File, Stamp
from foreword.code.index import segments
from foreword.code.index.plan import Plan
from foreword.core.paths import private_folder

# Less than this does not repay starting another worker, with its parser.
BYTES_A_WORKER = 4_000_000
# The parser is sent this much at a time, so that the two processes seldom wait for each other.
BATCH_BYTES, BATCH_FILES = 500_000, 100
WRITER_BYTES = 64_000_000
PARTS = "parts"
PROGRESS = "parts/progress"

# Each build takes every core. With two, a small repository need not wait for a huge one.
_BUILDS_AT_ONCE = threading.Semaphore(2)
# Threads share the interpreter with prompts, and gain nothing by analysing together.
_ONE_AT_A_TIME = threading.Lock()


def write(
    index: tantivy.Index,
    root: Path,
    fresh: Mapping[str, Stamp],
    gone: Collection[str] = (),
    step: Callable[[int], object] = lambda count: None,
) -> dict[str, File]:
    writer = index.writer(WRITER_BYTES, num_threads=1)
    for path in gone:
        writer.delete_documents_by_term("path", path)
    written: dict[str, File] = {}
    with _ONE_AT_A_TIME:
        for batch in _batches(fresh):
            written |= _write_batch(writer, root, batch)
            step(len(batch))
    writer.commit()
    writer.wait_merging_threads()
    return written


def write_in_workers(
    folder: Path, root: Path, plan: Plan, max_workers: int, meanwhile: Callable[[], object]
) -> dict[str, File]:
    """Each worker writes an index of its own, and their segments then join those in `folder`."""
    from foreword.core.workers import cores, workers

    count = min(max_workers or cores(), plan.size // BYTES_A_WORKER + 1)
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
        index = segments.open_index(part)
        return write(index, root, by_path, step=lambda count: tally.write(b"." * count))


def _assemble(folder: Path, root: Path, parts: list[Path], gone: list[str]) -> None:
    index = segments.open_index(folder)
    if gone:
        write(index, root, {}, gone)
    segments.join(folder, parts)
    shutil.rmtree(folder / PARTS)
    if segments.count(folder) >= segments.MERGE_AT:  # merge now, so that no edit waits for it
        write(segments.open_index(folder), root, {})


def _batches(fresh: Mapping[str, Stamp]) -> Iterator[dict[str, Stamp]]:
    batch, size = {}, 0
    for path, stamp in fresh.items():
        batch[path], size = stamp, size + stamp[0]
        if size >= BATCH_BYTES or len(batch) >= BATCH_FILES:
            yield batch
            batch, size = {}, 0
    yield batch


def _write_batch(
    writer: tantivy.IndexWriter, root: Path, batch: Mapping[str, Stamp]
) -> dict[str, File]:
    written, texts = {}, {}
    for path, stamp in batch.items():
        if (data := files.read(root, path)) is None:
            written[path] = File(stamp, b"", "unreadable")
            continue
        text = files.text_of(path, data)
        written[path] = File(stamp, files.digest(data), files.why_not_source(path, text))
        if not written[path].skipped:
            texts[path] = text
    analysis.prepare(texts)
    for path, text in texts.items():
        if reason := _add(writer, path, text):
            written[path] = replace(written[path], skipped=reason)
    return written


def _add(writer: tantivy.IndexWriter, path: str, text: str) -> str:
    """Returns why the file was left out, if it was."""
    try:
        record = analysis.analyse(path, text)
    except Exception as error:  # one odd file must not cost the rest
        return f"could not be analysed ({type(error).__name__})"
    if record is None:
        return "not source"
    writer.add_document(analysis.document(record))
    return ""
