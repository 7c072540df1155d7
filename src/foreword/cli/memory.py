"""`remember` and `memory`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from foreword.app import operations
from foreword.cli import memory_text as words
from foreword.cli.common import AsJson, Flag, in_this_process, print_json, printable_line
from foreword.cli.server import push
from foreword.core.agent_shell import is_agent_shell
from foreword.daemon import link
from foreword.errors import ForewordError
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.memory.commands import Results
    from foreword.memory.views import View

MAX_LISTED = 100_000

Global = Annotated[bool, Parameter(name="--global", negative="")]
Id = Annotated[str, Parameter(help="The memory's id, as `foreword memory list` shows it.")]
MoreIds = Annotated[str, Parameter(help="The ids of more memories.")]

app = App(name="memory", help="See and correct what Foreword remembers.")
app.command(push)


def remember(
    text: str,
    /,
    *more: Annotated[str, Parameter(show=False)],
    is_global: Global = False,
    pin: Flag = False,
    expires: str | None = None,
    replaces: str | None = None,
    json: AsJson = False,
) -> None:
    """Save a rule for later sessions.

    From an agent's shell, it saves a note.

    Parameters
    ----------
    text
        The rule, worded so that it makes sense by itself.
    is_global
        For all of your projects, not only this one.
    pin
        Give it before the other rules.
    expires
        Stop giving it on this date, such as 2030-01-31.
    replaces
        The id of a memory that this one takes the place of.
    """
    saved = link.call(
        operations.MEMORY_ADD,
        by_agent=is_agent_shell(),
        text=" ".join((text, *more)),
        is_global=is_global,
        pin=pin,
        expires_at=None if expires is None else _time_of(expires),
        replaces=replaces,
    )
    close = link.call(operations.MEMORY_CLOSE_RULES, id=saved["id"])["results"]
    if json:
        print_json({"results": [{**saved, "close": close}]})
    else:
        words.show_saved(saved, close)


@app.command(name="list")
def list_(
    *,
    is_global: Global = False,
    all: Flag = False,
    all_projects: Flag = False,
    pinned: Flag = False,
    unreviewed: Flag = False,
    limit: int = MAX_LISTED,
    json: AsJson = False,
) -> None:
    """List what is remembered here, newest first.

    That is this project's memories and your global ones, and then your teammates'.

    Parameters
    ----------
    is_global
        Only the global ones.
    all
        Also those that were replaced or rejected, or have expired.
    all_projects
        Those of every project.
    pinned
        Only the pinned ones.
    unreviewed
        Only those that you have neither approved nor rejected.
    limit
        The most to show.
    """
    found = link.read(
        operations.MEMORY_LISTING,
        limit=limit,
        state="unreviewed" if unreviewed else "all" if all else "current",
        scope="global" if is_global else "all",
        pinned=pinned or None,
        everywhere=all_projects,
    )
    is_filtered = is_global or pinned or unreviewed
    if not is_filtered:
        shared = _shared()
        found = {
            "results": (found["results"] + shared)[:limit],
            "total": found["total"] + len(shared),
        }
    none = "No memories yet. Save one with `foreword remember TEXT`."
    _show(found, json, "No memory is of that kind." if is_filtered else none)
    if found["results"] and not json and sys.stdout.isatty():
        shown, total = len(found["results"]), counted(found["total"], "memory")
        count = total if shown == found["total"] else f"The newest {shown:,} of {total}"
        print(f"\n{count}. `foreword memory rules` shows which ones open each session.")


@app.command
def rules(*, json: AsJson = False) -> None:
    """Show which rules open each session, and which do not fit."""
    opening = link.read(operations.MEMORY_OPENING)
    if json:
        print_json(opening)
    else:
        words.show_opening(opening)


@app.command
def review(*, json: AsJson = False) -> None:
    """Show rules in doubt, and those that `learn` found."""
    found = link.read(operations.MEMORY_PAIRS)
    learned = link.read(operations.MEMORY_LISTING, state="learned", limit=MAX_LISTED)["results"]
    if json:
        print_json({**found, "learned": learned})
    else:
        words.show_review(found["results"], learned)


@app.command
def write(*ids: str, file: Path | None = None, json: AsJson = False) -> None:
    """Write rules into AGENTS.md or CLAUDE.md, for you to commit.

    Parameters
    ----------
    ids
        The rules to add. By default, all of this project's that have no expiry date.
    file
        By default AGENTS.md at the top of the work tree, or CLAUDE.md if only that is there.
    """
    from foreword.memory.write_rules import write_rules

    with in_this_process() as (services, request):
        path, (added, removed) = write_rules(services.projects, request, ids, file)
    if json:
        print_json({"file": str(path), "added": added, "removed": removed})
    elif added or removed:
        print(f"Added {counted(len(added), 'rule')} to {path}.")
        for text in removed:
            print(f"Removed, since it no longer holds: {printable_line(text)}")
    else:
        print(f"There is nothing to add to {path}.")


@app.command
def search(
    query: str,
    /,
    *more: Annotated[str, Parameter(show=False)],
    is_global: Global = False,
    all_projects: Flag = False,
    top_k: int = 10,
    json: AsJson = False,
) -> None:
    """Find memories by their words, their meaning or their id.

    Parameters
    ----------
    query
        What to look for.
    is_global
        Only the global ones.
    all_projects
        Those of every project.
    top_k
        The most to show.
    """
    query = " ".join((query, *more))
    found = link.read(
        operations.MEMORY_SEARCH,
        query=query,
        limit=top_k,
        scope="global" if is_global else "all",
        everywhere=all_projects,
    )
    _show(found, json, "No memory matches.")


# An id names one memory, so `--global` changes nothing; it is taken for the sake of habit.
AnyScope = Annotated[bool, Parameter(name="--global", negative="", show=False)]


@app.command
def edit(id: Id, text: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Replace a memory's text. The old wording stays in its history.

    Parameters
    ----------
    text
        The new text.
    """
    edited = link.call(operations.MEMORY_EDIT, by_agent=is_agent_shell(), id=id, text=text)
    if rule := edited["beside"]:
        said = f"Only the user can change a rule, so {rule} stays as it is. Saved a note beside it"
    else:
        said = "It now reads"
    _report(edited, json, said)


@app.command
def forget(id: Id, /, *more: MoreIds, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Delete memories for good.

    They are deleted from your team's server too, and no import brings them back.
    """
    forgotten = []
    for name in (id, *more):
        forgotten.append(link.call(operations.MEMORY_FORGET, by_agent=is_agent_shell(), id=name))
        if not json:
            print(f"Forgot {forgotten[-1]['id']}.")
            words.show_restored(forgotten[-1]["restored"])
    if json:
        print_json({"results": forgotten})


@app.command
def pin(id: Id, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Make a memory a rule that is given before the others."""
    memory = link.call(operations.MEMORY_PIN, by_agent=is_agent_shell(), id=id, pinned=True)
    _report(memory, json, "Pinned")


@app.command
def unpin(id: Id, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Let a rule take its turn among the others."""
    memory = link.call(operations.MEMORY_PIN, by_agent=is_agent_shell(), id=id, pinned=False)
    _report(memory, json, "Unpinned")


@app.command
def approve(id: Id, /, *, replaces: str | None = None, json: AsJson = False) -> None:
    """Confirm a rule, or make a note a rule.

    Parameters
    ----------
    replaces
        The id of a memory that this one takes the place of.
    """
    _report(_approve(id, replaces), json, "Approved as a rule")


@app.command
def restore(id: Id, /, *, keep_both: Flag = False, json: AsJson = False) -> None:
    """Bring back a replaced, rejected or expired memory, as a rule.

    Parameters
    ----------
    keep_both
        Keep the memory that replaced it, too. Otherwise this one takes its place.
    """
    memory = link.read(operations.MEMORY_GET, id=id)
    if memory["state"] == "current":
        raise ForewordError(f"{memory['id']} still holds, so there is nothing to restore")
    successor = memory["successor"]
    replaces = successor["id"] if successor and not keep_both else None
    _report(_approve(id, replaces), json, "Restored")
    if successor and keep_both and not json:
        print(f"This holds too: {words.quoted(successor)}")


@app.command
def reject(id: Id, /, *, json: AsJson = False) -> None:
    """Stop giving a memory, but keep it on record.

    What it had replaced holds again.
    """
    rejected = link.call(
        operations.MEMORY_REVIEW, by_agent=is_agent_shell(), id=id, status="rejected"
    )
    _report(rejected, json, "Rejected, so it is no longer given")


@app.command
def show(id: Id, /, *, json: AsJson = False) -> None:
    """Show a memory, where it comes from, and every change to it."""
    memory = link.read(operations.MEMORY_GET, id=id)
    if json:
        print_json({"results": [memory]})
    else:
        words.show_in_full(memory)


app.command(show, name="history", show=False)


def _approve(id: str, replaces: str | None) -> "View":
    by_agent = is_agent_shell()
    return link.call(operations.MEMORY_REVIEW, id, "approved", by_agent=by_agent, replaces=replaces)


def _shared() -> list["View"]:
    try:
        return link.read(operations.TEAM_SHARED)
    except ForewordError as error:
        print(f"foreword: warning: teammates' memories are left out: {error}", file=sys.stderr)
        return []


def _report(memory: "View", json: bool, said: str) -> None:
    if json:
        print_json({"results": [memory]})
    else:
        print(f"{said}: {words.quoted(memory)}")
        words.show_effects(memory)


def _show(found: "Results", json: bool, when_empty: str) -> None:
    if json:
        print_json(found)
    else:
        print("\n".join(map(words.line, found["results"])) or when_empty)


def _time_of(date: str) -> float:
    try:
        return datetime.fromisoformat(date).timestamp()
    except (ValueError, OverflowError):
        raise ForewordError(f"{date!r} is not a date; write it as 2030-01-31") from None
