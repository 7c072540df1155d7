"""What the commands share. Every command pays for this module's imports, so they are few."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from foreword.daemon import link

if TYPE_CHECKING:
    from foreword.app.wiring import App
    from foreword.core.request import Request

Flag = Annotated[bool, Parameter(negative="")]
AsJson = Annotated[bool, Parameter(name="--json", negative="", help="Print JSON.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_json(value: object) -> None:
    print(json.dumps(value))


def printable(text: str) -> str:
    """Stored text without the control characters that a terminal would obey."""
    return _CONTROL.sub("", text)


@contextmanager
def in_this_process() -> Iterator[tuple["App", "Request"]]:
    """For long commands that leave the daemon free for hooks."""
    from foreword.app.wiring import App
    from foreword.core.paths import data_folder
    from foreword.core.request import Request

    with closing(App(data_folder())) as app:
        request = Request.of(app.home, Path.cwd(), os.environ)
        link.settings_problems.update(dict.fromkeys(request.settings_problems))
        yield app, request


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). It draws a bar on a terminal, and nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
