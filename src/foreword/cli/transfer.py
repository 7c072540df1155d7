"""`import` and `export`."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

from cyclopts import Parameter

from foreword.app import operations
from foreword.cli.common import (
    AsJson,
    Flag,
    alongside,
    fail_if_any,
    in_this_process,
    print_json,
    printable,
    progress,
)
from foreword.core.paths import data_folder
from foreword.daemon import link
from foreword.errors import ForewordError
from foreword.text.plurals import counted, skipped_records

if TYPE_CHECKING:
    from foreword.transfer.report import Report

NUDGE_SECONDS = 1.0


def import_(*paths: str, json: AsJson = False) -> None:
    """Bring in past sessions, an export, or memories from a server.

    Each session goes to the project of the folder that it ran in, and keeps its dates. Running it
    again adds only what is new.

    Parameters
    ----------
    paths
        Transcripts, folders of them, exports, Beads workspaces or server URLs. With none, the
        transcripts of every host on this machine.
    """
    gc.set_threshold(50_000)  # an import makes many objects and few cycles
    urls = [path for path in paths if path.startswith(("http://", "https://"))]
    with (
        alongside(_keep_daemon_indexing),
        in_this_process() as (app, request),
        progress("Importing") as on_progress,
    ):
        from foreword.transfer.importing import Import

        run = Import(app.recorder, lambda: app.memory_writer, request, on_progress)
        if paths:
            run.paths([Path(path).expanduser() for path in paths if path not in urls])
        else:
            run.everything()
    report = run.report
    for url in urls:
        try:
            report.memories += link.call(operations.TEAM_PULL, url=url)["added"]
        except ForewordError as error:
            report.errors.append(str(error))
    with progress("Indexing"):
        link.call(operations.IMPORT_FINISH)
    for warning in report.warnings:
        print(f"foreword: warning: {printable(warning)}", file=sys.stderr)
    if json:
        print_json(vars(report) | {"sessions": len(report.sessions)})
    elif report.files or report.memories or not report.errors:
        print(_summary(report))
    fail_if_any(report.errors)


def export(
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    *,
    here: Flag = False,
    memories: Flag = False,
) -> None:
    """Write your history and memories to a file.

    It is JSON Lines, of every project, and `foreword import` merges it on another machine.

    Parameters
    ----------
    output
        The file to write. Without one, the export goes to a pipe.
    here
        Only this project.
    memories
        Only the memories, with no sessions.
    """
    import msgspec

    from foreword.transfer import exporting

    if output is None and sys.stdout.isatty():
        raise ForewordError("name the file to write, as in `foreword export backup.jsonl`")
    is_file = output is not None and str(output) != "-"
    if output and is_file:
        _check_not_ours(output)
    with in_this_process() as (app, request), _opened(output) as file:
        for line in exporting.lines(app.projects, request, here, with_history=not memories):
            file.write(msgspec.json.encode(line) + b"\n")
    if is_file and sys.stderr.isatty():
        print(f"Wrote {output}. `foreword import` reads it on another machine.", file=sys.stderr)


def _check_not_ours(path: Path) -> None:
    home = data_folder().resolve()
    target = path.resolve()
    if target.parent == home and target.suffix == ".jsonl":
        return
    # The database or the settings may be links to somewhere else.
    ours = [home, *(entry.resolve() for entry in home.glob("*"))]
    if any(map(target.is_relative_to, ours)):
        raise ForewordError(f"{path} is among Foreword's own files; export to another folder")


def _summary(report: "Report") -> str:
    sentences = [
        f"Imported {counted(report.messages, 'new message')}"
        f" in {counted(len(report.sessions), 'session')}"
        + (f" and {counted(report.memories, 'new memory')}" if report.memories else "")
        + f", from {counted(report.files, 'file')}."
    ]
    if not (report.messages or report.memories):
        read = f"There was nothing new in {counted(report.files, 'file')}."
        sentences = [read if report.files else "No past sessions were found."]
    if report.unknown_records or report.broken_records:
        skipped = skipped_records(report.unknown_records, report.broken_records)
        sentences.append(f"{skipped.capitalize()}.")
    if report.switched_off:
        sentences.append(
            f"Left out {counted(report.switched_off, 'event')}, as recording is off there."
        )
    return " ".join(sentences)


def _keep_daemon_indexing(done: threading.Event) -> None:
    """The daemon starts, and indexes what has been stored so far, while this process reads on."""
    while not done.is_set():
        link.call(operations.IMPORT_FOLLOW)
        done.wait(NUDGE_SECONDS)


@contextmanager
def _opened(path: Path | None) -> Iterator[BinaryIO]:
    """An export that fails leaves an earlier one as it was."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        path = path.resolve()
        if not path.parent.is_dir():
            raise ForewordError(f"{path.parent} is not a folder; create it, or name another file")
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
