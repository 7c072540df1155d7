"""`history search`, `list`, `show` and `forget`. The work is the daemon's, so imports are few.

What goes to a pipe keeps its plain layout, for programs. A terminal gets `history_view`'s.
"""

import sys
from collections.abc import Iterator, Sized
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from foreword.app import operations
from foreword.cli.common import (
    AsJson,
    Flag,
    print_json,
    printable,
    printable_line,
    progress,
    styled_console,
)
from foreword.daemon import link
from foreword.errors import ForewordError
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.history.commands import Shown, Summary

PAGE = 1000
TITLE_CHARS = 70

Since = Annotated[
    str | None, Parameter(metavar="WHEN", help="From a date, a time, or an age such as 12h or 7d.")
]
Until = Annotated[str | None, Parameter(metavar="WHEN", help="Up to a date, a time or an age.")]
Host = Annotated[str | None, Parameter(help="Only the sessions of this CLI, such as codex.")]
File = Annotated[str | None, Parameter(help="Only sessions that touched this file or folder.")]
AllProjects = Annotated[bool, Parameter(negative="", help="Every project, not only this one.")]

app = App(name="history", help="Search, read and forget past sessions.")


@app.command
def search(
    *query: str,
    top_k: int = 10,
    since: Since = None,
    until: Until = None,
    host: Host = None,
    file: File = None,
    role: str | None = None,
    all_projects: AllProjects = False,
    json: AsJson = False,
) -> None:
    """Find what was said and done, by words and by meaning.

    Parameters
    ----------
    query
        The words to look for. Quotes and operators have no special meaning.
    top_k
        The most messages to show.
    role
        Only user, guest, assistant, tool, plan, summary, notice or rewound messages.
    """
    if not query:
        raise ForewordError(
            "there is nothing to search for; give some words, or run `foreword history list`"
        )
    answer = link.read(
        operations.HISTORY_SEARCH,
        " ".join(query),
        top_k,
        all_projects,
        since,
        until,
        host,
        file,
        role,
    )
    if json:
        print_json(answer)
    elif not answer["results"]:
        _say_none("Nothing matches", all_projects)
    elif sys.stdout.isatty():
        from foreword.cli import history_view

        history_view.print_hits(styled_console(), answer["results"], all_projects)
    else:
        for hit in answer["results"]:
            place = f"{hit['project']}  " if all_projects else ""
            print(printable(f"{_when(hit['time'])}  {place}{hit['session']}  {hit['role']}"))
            print(f"  {printable_line(hit['excerpt'])}\n")


@app.command(name="list")
def list_(
    *,
    limit: int | None = None,
    since: Since = None,
    until: Until = None,
    host: Host = None,
    file: File = None,
    all_projects: AllProjects = False,
    json: AsJson = False,
) -> None:
    """List this project's sessions, the latest first.

    Parameters
    ----------
    limit
        The most sessions to list.
    """
    sessions: list[Summary] = []
    for start, size in _pages(0, limit, sessions):
        answer = link.read(
            operations.HISTORY_SESSIONS, size, start, all_projects, since, until, host, file
        )
        sessions += answer["sessions"]
    answer["sessions"] = sessions
    if json:
        print_json(answer)
    elif not sessions:
        _say_none("No session matches", all_projects)
    elif sys.stdout.isatty():
        from foreword.cli import history_view

        history_view.print_sessions(styled_console(), sessions, all_projects)
    else:
        for row in sessions:
            place = f"{row['project']}  " if all_projects else ""
            facts = f"{_when(row['last'])}  {place}{row['session']}  {row['host']}"
            print(f"{printable(facts)}  {_line(row['title'], TITLE_CHARS)}")


@app.command
def show(
    session: str,
    /,
    *,
    full: Annotated[bool | None, Parameter(negative="--brief")] = None,
    offset: int = 0,
    limit: int | None = None,
    json: AsJson = False,
) -> None:
    """Print a session.

    A terminal gets the conversation, with one line for each tool call. A pipe gets every message
    in full.

    Parameters
    ----------
    session
        Its id, the start of its id, or `last` for this project's latest.
    full
        Every message in full, or only the conversation, wherever the output goes.
    offset
        How many messages to skip.
    limit
        The most messages to print.
    """
    messages: list[Shown] = []
    for start, size in _pages(offset, limit, messages):
        answer = link.read(operations.HISTORY_SHOW, session, start, size, session != "last")
        messages += answer["messages"]
        # Another session may become the last before the next page is read.
        session = f"{answer['session']['host']}:{answer['session']['session']}"
    answer["messages"] = messages
    if json:
        print_json(answer)
    elif full or (full is None and not sys.stdout.isatty()):
        for message in messages:
            _print_in_full(message)
    else:
        from foreword.cli import history_view

        history_view.print_conversation(styled_console(), answer["session"], messages)


@app.command
def forget(
    *sessions: str,
    since: Since = None,
    until: Until = None,
    everything: Annotated[Flag, Parameter(name="--all")] = False,
    all_projects: AllProjects = False,
    dry_run: Flag = False,
    json: AsJson = False,
) -> None:
    """Erase whole sessions, and the memories captured from them.

    No import brings them back.

    Parameters
    ----------
    sessions
        Their ids. Without any, the sessions that were active between `--since` and `--until`.
    everything
        All of this project's sessions.
    dry_run
        Only say what would be erased.
    """
    with progress("Forgetting"):
        answer = link.call(
            operations.HISTORY_FORGET,
            sessions=sessions,
            everything=everything,
            all_projects=all_projects,
            since=since,
            until=until,
            dry_run=dry_run,
        )
    summaries = answer.pop("summaries", [])
    if json:
        print_json(answer)
        return
    if summaries and sys.stdout.isatty():
        from foreword.cli import history_view

        history_view.print_sessions(styled_console(), summaries, all_projects)
    elif dry_run:
        for session in answer["sessions"]:
            print(printable(session))
    what = counted(len(answer["sessions"]), "session")
    size = counted(answer["messages"], "message")
    print(f"{'Would forget' if dry_run else 'Forgot'} {what} ({size}).")


def _pages(offset: int, limit: int | None, rows: Sized) -> Iterator[tuple[int, int]]:
    """The offset and size of each page to ask for, while the caller adds them to `rows`."""
    if offset < 0 or (limit is not None and limit < 1):
        raise ForewordError("--limit must be 1 or more, and --offset 0 or more")
    asked = 0
    while len(rows) == asked and asked != limit:
        size = min(PAGE, limit - asked) if limit else PAGE
        yield offset + asked, size
        asked += size


def _when(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M}"


def _line(text: str, max_chars: int) -> str:
    line = printable_line(text)
    return line if len(line) <= max_chars else line[: max_chars - 1] + "…"


def _print_in_full(message: "Shown") -> None:
    flags = [flag for flag in ("subagent", "failed") if message.get(flag)]
    print(printable(f"{_when(message['time'])}  {', '.join([message['role'], *flags])}"))
    if question := message.get("question"):
        print(f"  (asked: {printable_line(question)})")
    print(*(f"  {line}" for line in printable(message["text"]).split("\n")), "", sep="\n")


def _say_none(what: str, all_projects: bool) -> None:
    projects = link.read(operations.PROJECTS_LISTING)["projects"]
    is_here = {project["current"] for project in projects if project["sessions"]}
    if not is_here:
        text = "There are no sessions yet. `foreword import` brings in your past ones."
    elif all_projects or is_here == {True}:
        text = f"{what}."
    else:
        text = f"{what} in this project." if True in is_here else "This project has no sessions."
        text += " --all-projects looks in the others."
    print(text, file=sys.stderr)
