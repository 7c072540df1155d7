"""`index` and `search`."""

import os
import sys
import threading
from functools import partial
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from foreword.app import operations
from foreword.cli.common import AsJson, alongside, print_json, printable, progress, styled_console
from foreword.daemon import link

if TYPE_CHECKING:
    from foreword.code.commands import Result

PROGRESS_SECONDS = 0.15


def index(*paths: str, json: AsJson = False) -> None:
    """Index the code now, and wait until all of it can be searched.

    You seldom need this: sessions build the index and keep it current.

    Parameters
    ----------
    paths
        Folders or git URLs. With none, the current project.
    """
    with alongside(partial(_show_progress, paths)):
        reports = link.call(operations.CODE_INDEX, paths=paths)
    if json:
        print_json({"targets": reports})
        return
    for report in reports:
        print(printable(f"{report['path']}: {report['summary']}"))


def search(
    query: str,
    /,
    *paths: str,
    top_k: Annotated[int, Parameter(alias="-k")] = 5,
    json: AsJson = False,
) -> None:
    """Search code, by what it does or by a name in it.

    Parameters
    ----------
    query
        Words, a symbol, a path or a pasted error.
    paths
        Folders or git URLs. With none, the current project.
    top_k
        The most results to show.
    """
    with alongside(partial(_show_progress, paths)):
        results = link.read(operations.CODE_SEARCH, query=query, paths=paths, top_k=top_k)
    if json:
        print_json({"results": results})
    elif not results:
        print("No code matches.", file=sys.stderr)
    else:
        if all(result["is_weak"] for result in results):
            print("Nothing matches well. These are the nearest:\n")
        for result in results:
            _show(result)


def _show(result: "Result") -> None:
    first, content = result["start_line"], printable(result["content"]).rstrip("\n")
    path = f"{result['root']}/{result['file_path']}"
    if os.path.isabs(path):
        path = min(os.path.relpath(path), path, key=len)
    place = printable(f"{path}:{first}-{result['end_line']}")
    about = printable(f"  {result['symbol']}".rstrip())
    if not sys.stdout.isatty():
        print(f"{place}{about}  (score: {result['score']:.2f})\n{content}\n")
        return
    from rich.syntax import Syntax
    from rich.text import Text

    lexer = Syntax.guess_lexer(result["file_path"], content)
    code = Syntax(
        content, lexer, theme="ansi_dark", line_numbers=True, start_line=first, word_wrap=True
    )
    console = styled_console()
    console.print(Text.assemble((place, "bold"), (about, "dim")), soft_wrap=True)
    console.print(code)
    console.print()


def _show_progress(paths: tuple[str, ...], done: threading.Event) -> None:
    """On a terminal, a bar for any build that the command turns out to wait for."""
    if sys.stderr.isatty() and not done.wait(4 * PROGRESS_SECONDS):
        with progress("Indexing") as show:
            while not done.wait(PROGRESS_SECONDS):
                show(*link.call(operations.CODE_PROGRESS, paths=paths))
