"""`remember` and `memory`."""

import sys
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from foreword.app import operations
from foreword.cli.common import AsJson, Flag, in_this_process, print_json, printable, printable_line
from foreword.core.agent_shell import is_agent_shell
from foreword.daemon import link
from foreword.errors import ForewordError
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.memory.commands import Results
    from foreword.memory.views import View

Global = Annotated[bool, Parameter(name="--global", negative="")]

app = App(name="memory", help="See and correct what Foreword remembers.")
app.command("foreword.cli.server:push", name="push")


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
    """Save a rule for later sessions. From an agent's shell, it saves a note.

    Parameters
    ----------
    text
        One statement that stands on its own.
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
        return
    is_new = saved["outcome"] == "added"
    print(f"Saved {saved['id']}." if is_new else f"Already known: {_line(saved)}")
    if saved["standing"] == "note":
        print("It comes from an agent's shell, so it is a note: it pins and replaces no rule.")
        print(f"The user can run `foreword memory approve {saved['id']}` in their own terminal.")
    if saved["state"] == "expired":
        print("Its date has passed, so it will not be recalled.")
    for old in saved["superseded"]:
        print(f"It replaces {old['id']}: {printable_line(old['text'])}")
    for rule in close:
        print(f"A close rule stays: {_line(rule)}")
    if close and saved["standing"] == "rule":
        print("If that no longer holds, run this again with `--replaces ID`.")


@app.command(name="list")
def list_(
    *,
    is_global: Global = False,
    all: Flag = False,
    all_projects: Flag = False,
    pinned: Flag = False,
    limit: int = 100_000,
    json: AsJson = False,
) -> None:
    """List this project's memories and your global ones, newest first, and then teammates'.

    Parameters
    ----------
    is_global
        Only the global ones.
    all
        Also those that are superseded, rejected or expired.
    all_projects
        Those of every project.
    pinned
        Only the pinned ones.
    limit
        The most to show.
    """
    found = link.read(
        operations.MEMORY_LISTING,
        limit=limit,
        state="all" if all else "current",
        scope="global" if is_global else "all",
        pinned=pinned or None,
        everywhere=all_projects,
    )
    if not (is_global or pinned):
        shared = _shared()
        found = {
            "results": (found["results"] + shared)[:limit],
            "total": found["total"] + len(shared),
        }
    _show(found, json, "No memories yet. Save one with `foreword remember TEXT`.")
    if found["results"] and not json and sys.stdout.isatty():
        print("`foreword memory review` shows the rules that you may have taken back since.")


@app.command
def review(*, json: AsJson = False) -> None:
    """Show the rules that a newer memory, or a later remark of yours, may contradict."""
    found = link.read(operations.MEMORY_PAIRS)
    if json:
        print_json(found)
        return
    for memory in found["results"]:
        print(_line(memory))
        if remark := memory["remark"]:
            print(f"  You said on {_date(remark['time'])}: {printable_line(remark['text'])}")
        elif newer := memory["conflict"]:
            print(f"  Newer: {_line(newer)}")
    if found["results"]:
        print("Keep a rule with `foreword memory approve ID`, or `reject` or `edit` it.")
    else:
        print("Nothing to review.")


@app.command
def write(*ids: str, file: Path | None = None, json: AsJson = False) -> None:
    """Write rules into a marked section of AGENTS.md or CLAUDE.md, for you to commit.

    Parameters
    ----------
    ids
        The rules to add. With none, all of this project's, less any that expire.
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
    """Find memories by words and by meaning.

    Parameters
    ----------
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
def edit(id: str, text: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Replace a memory's text. The old wording stays in its history."""
    edited = link.call(operations.MEMORY_EDIT, by_agent=is_agent_shell(), id=id, text=text)
    _show({"results": [edited]}, json)
    if edited["beside"] and not json:
        print(f"Only the user can change a rule, so {edited['beside']} stays as it is.")


@app.command
def forget(id: str, /, *more: str, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Delete memories for good, here and on the remote store. No import brings them back."""
    forgotten = []
    for name in (id, *more):
        forgotten.append(link.call(operations.MEMORY_FORGET, by_agent=is_agent_shell(), id=name))
        if not json:
            print(f"Forgot {forgotten[-1]['id']}.")
            _show_restored(forgotten[-1]["restored"])
    if json:
        print_json({"results": forgotten})


@app.command
def pin(id: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Make a memory a rule that is given before the others."""
    memory = link.call(operations.MEMORY_PIN, by_agent=is_agent_shell(), id=id, pinned=True)
    _show({"results": [memory]}, json)


@app.command
def unpin(id: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Let a rule take its turn among the others."""
    memory = link.call(operations.MEMORY_PIN, by_agent=is_agent_shell(), id=id, pinned=False)
    _show({"results": [memory]}, json)


@app.command
def approve(id: str, /, *, json: AsJson = False) -> None:
    """Make a note a rule, or confirm a rule. One that was rejected or replaced holds again."""
    memory = link.call(
        operations.MEMORY_REVIEW, by_agent=is_agent_shell(), id=id, status="approved"
    )
    _show({"results": [memory]}, json)


@app.command
def reject(id: str, /, *, json: AsJson = False) -> None:
    """Keep a memory on record, but never give it. What it had replaced holds again."""
    rejected = link.call(
        operations.MEMORY_REVIEW, by_agent=is_agent_shell(), id=id, status="rejected"
    )
    _show({"results": [rejected]}, json)
    if not json:
        _show_restored(rejected["restored"])


@app.command
def history(id: str, /, *, json: AsJson = False) -> None:
    """Show where a memory comes from, and every change to it."""
    memory = link.read(operations.MEMORY_GET, id=id)
    if json:
        print_json({"results": [memory]})
        return
    print(_line(memory))
    if memory["session"]:
        print(f"From session {printable(memory['session'])}")
    for event in memory["history"]:
        detail = printable_line(event["new_text"] or event["note"])
        print(f"{_date(event['time'])}  {printable(event['event']).lower():<10} {detail}")


def _shared() -> list["View"]:
    try:
        return link.read(operations.TEAM_SHARED)
    except ForewordError as error:
        print(f"foreword: warning: teammates' memories are left out: {error}", file=sys.stderr)
        return []


def _show_restored(restored: list["View"]) -> None:
    for old in restored:
        print(f"This holds again: {_line(old)}")


def _show(found: "Results", json: bool, when_empty: str = "") -> None:
    if json:
        print_json(found)
    else:
        print("\n".join(map(_line, found["results"])) or when_empty)


def _line(memory: "View") -> str:
    labels = [memory["standing"]]
    labels += ["global"] if memory["scope"] == "global" else []
    labels += ["pinned"] if memory["pinned"] else []
    labels += [] if memory["state"] == "current" else [memory["state"]]
    labels += [f"from {memory['author']}"] if memory.get("author") else []
    text = printable_line(f"[{', '.join(labels)}] {memory['text']}")
    return f"{memory['id']}  {_date(memory['said_at'])}  {text}"


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _time_of(date: str) -> float:
    try:
        return datetime.fromisoformat(date).timestamp()
    except (ValueError, OverflowError):
        raise ForewordError(f"{date!r} is not a date; write it as 2030-01-31") from None
