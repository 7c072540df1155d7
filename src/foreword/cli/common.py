"""What the commands share. Every command pays for this module's imports, so they are few."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from foreword.core.paths import data_folder
from foreword.daemon import link
from foreword.errors import ForewordError

if TYPE_CHECKING:
    from rich.console import Console

    from foreword.app.wiring import App
    from foreword.core.request import Request

Flag = Annotated[bool, Parameter(negative="")]
AsJson = Annotated[bool, Parameter(name="--json", negative="", help="Print JSON.")]

JOIN_SECONDS = 1
# A whole colour or cursor sequence, any other control character, and what reorders a line.
_CONTROL = re.compile(
    r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def print_json(value: object) -> None:
    print(json.dumps(value))


def printable(text: str) -> str:
    """Stored text without the control characters that a terminal would obey."""
    return _CONTROL.sub("", text)


def printable_line(text: str) -> str:
    return printable(" ".join(text.split()))


def styled_console() -> "Console":
    """For stdout. With NO_COLOR it has no styles at all, where rich would keep bold and dim."""
    from rich.console import Console

    return Console(color_system=None if os.environ.get("NO_COLOR") else "auto")


def fail_if_any(errors: list[str]) -> None:
    if errors:
        raise ForewordError("\nforeword: ".join(errors))


@contextmanager
def alongside(work: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run `work` on a thread, with an event that is set when the block ends.

    Its failures are dropped, since the command's own call to the daemon reports them.
    """
    done = threading.Event()

    def run() -> None:
        with suppress(ForewordError, OSError):
            work(done)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(JOIN_SECONDS)


def own_request() -> "Request":
    """This command's, for work that needs no daemon."""
    from foreword.core.request import Request

    request = Request.of(data_folder(), Path.cwd(), os.environ)
    link.settings_problems.update(dict.fromkeys(request.settings_problems))
    return request


@contextmanager
def in_this_process() -> Iterator[tuple["App", "Request"]]:
    """For long commands that leave the daemon free for hooks."""
    from foreword.app.wiring import App

    with closing(App(data_folder())) as app:
        yield app, own_request()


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
