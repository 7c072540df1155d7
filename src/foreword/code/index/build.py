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
from foreword.code.index.plan import Plan
from foreword.core.paths import private_folder
from foreword.search import joining
from foreword.search.folder import open_index

# Less than this does not repay starting another worker, with its parser.
BYTES_A_WORKER = 4_000_000
# The parser is sent this much at a time, so that the two processes seldom wait for each other.
BATCH_BYTES, BATCH_FILES = 500_000, 100
WRITER_BYTES = 64_000_000
# Tantivy merges segments once it has this many of a size, and all under 10,000 files are one size.
MERGE_AT = 8
SHARDS = "shards"
PROGRESS = "shards/progress"

# Each build takes every core. With two, a small repository need not wait for a huge one.
_BUILDS_AT_ONCE = threading.Semaphore(2)
# Threads share the interpreter with prompts, and gain nothing by analysing together.
_ONE_AT_A_TIME = threading.Lock()


def write(
    target: Path | tantivy.Index,
    root: Path,
    fresh: Mapping[str, Stamp],
    gone: Collection[str] = (),
    step: Callable[[int], object] = lambda count: None,
) -> dict[str, File]:
    index = open_index(analysis.schema(), target) if isinstance(target, Path) else target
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
    from foreword.core.processes import cores, workers

    count = min(max_workers or cores(), plan.size // BYTES_A_WORKER + 1)
    by_size = sorted(plan.fresh.items(), key=lambda item: item[1])
    shards = [private_folder(folder / SHARDS / str(number)) for number in range(count)]
    with _BUILDS_AT_ONCE, workers(count) as pool:
        shares = [
            pool.submit(_write_shard, shard, root, dict(by_size[number::count]), folder / PROGRESS)
            for number, shard in enumerate(shards)
        ]
        meanwhile()
        written = {path: file for share in shares for path, file in share.result().items()}
        pool.submit(_assemble, folder, root, shards, plan.gone).result()
    return written


def files_written(folder: Path) -> int:
    """How far the workers on `folder` have got."""
    try:
        return (folder / PROGRESS).stat().st_size
    except OSError:
        return 0


def _write_shard(
    folder: Path, root: Path, fresh: dict[str, Stamp], progress: Path
) -> dict[str, File]:
    with progress.open("ab", buffering=0) as tally:
        by_path = dict(sorted(fresh.items()))  # so that progress is even
        return write(folder, root, by_path, step=lambda count: tally.write(b"." * count))


def _assemble(folder: Path, root: Path, shards: list[Path], gone: list[str]) -> None:
    if gone:
        write(folder, root, {}, gone)
    for shard in shards:
        joining.join(folder, shard)
    shutil.rmtree(folder / SHARDS)
    if len(joining.segment_ids(folder)) >= MERGE_AT:  # merge now, so that no edit waits for it
        write(folder, root, {})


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
