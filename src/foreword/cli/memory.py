"""`remember` and `memory`."""

import time
from datetime import datetime
from typing import Annotated, Any

from cyclopts import App, Parameter

from foreword.cli.common import AsJson, Flag, print_json, printable
from foreword.daemon import link
from foreword.errors import ForewordError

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
    json: AsJson = False,
) -> None:
    """Save a rule or a decision for later sessions.

    Parameters
    ----------
    text
        One statement that stands on its own.
    is_global
        For all of your projects, not only this one.
    pin
        Give it at the start of every session and after each compaction.
    expires
        Stop giving it on this date, such as 2030-01-31.
    """
    saved = link.call(
        "memory.add",
        text=" ".join((text, *more)),
        is_global=is_global,
        pin=pin,
        expires_at=None if expires is None else _time_of(expires),
    )
    if json:
        print_json({"results": [saved]})
        return
    is_new = saved["outcome"] == "added"
    print(f"Saved {saved['id']}." if is_new else f"Already known: {_line(saved)}")
    if saved["state"] == "expired":
        print("Its date has passed, so it will not be recalled.")
    for old in saved["superseded"]:
        print(f"It supersedes {old['id']}: {_one_line(old['text'])}")
        print(f"If both hold, run `foreword memory approve {old['id']}`.")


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
    """List this project's memories and your global ones, newest first.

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
        "memory.listing",
        limit=limit,
        state="all" if all else "current",
        scope="global" if is_global else "all",
        pinned=pinned or None,
        everywhere=all_projects,
    )
    _show(found, json, "No memories yet. Save one with `foreword remember TEXT`.")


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
    scope = "global" if is_global else "all"
    query = " ".join((query, *more))
    found = link.read(
        "memory.search", query=query, limit=top_k, scope=scope, everywhere=all_projects
    )
    _show(found, json, "No memory matches.")


# An id names one memory, so `--global` changes nothing; it is taken for the sake of habit.
AnyScope = Annotated[bool, Parameter(name="--global", negative="", show=False)]


@app.command
def edit(id: str, text: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Replace a memory's text. The old wording stays in its history."""
    _show({"results": [link.call("memory.edit", id=id, text=text)]}, json)


@app.command
def forget(id: str, /, *more: str, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Delete memories for good, here and on the remote store. No import brings them back."""
    forgotten = []
    for name in (id, *more):
        forgotten.append(link.call("memory.forget", id=name))
        if not json:
            print(f"Forgot {forgotten[-1]['id']}.")
    if json:
        print_json({"results": forgotten})


@app.command
def pin(id: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Give a memory at the start of every session and after each compaction."""
    _show({"results": [link.call("memory.pin", id=id, pinned=True)]}, json)


@app.command
def unpin(id: str, /, *, is_global: AnyScope = False, json: AsJson = False) -> None:
    """Give a memory only with the prompts that it bears on."""
    _show({"results": [link.call("memory.pin", id=id, pinned=False)]}, json)


@app.command
def approve(id: str, /, *, json: AsJson = False) -> None:
    """Confirm a memory. One that was rejected or superseded holds again."""
    _show({"results": [link.call("memory.review", id=id, status="approved")]}, json)


@app.command
def reject(id: str, /, *, json: AsJson = False) -> None:
    """Keep a memory on record, but never give it."""
    _show({"results": [link.call("memory.review", id=id, status="rejected")]}, json)


@app.command
def history(id: str, /, *, json: AsJson = False) -> None:
    """Show where a memory comes from, and every change to it."""
    memory = link.read("memory.get", id=id)
    if json:
        print_json({"results": [memory]})
        return
    print(_line(memory))
    if memory["session"]:
        print(f"From session {printable(memory['session'])}")
    for event in memory["history"]:
        detail = _one_line(event["new_text"] or event["note"])
        print(f"{_date(event['time'])}  {printable(event['event']).lower():<10} {detail}")


def _show(found: dict[str, Any], json: bool, when_empty: str = "") -> None:
    if json:
        print_json(found)
    else:
        print("\n".join(map(_line, found["results"])) or when_empty)


def _line(memory: dict[str, Any]) -> str:
    marks = ["global"] if memory["scope"] == "global" else []
    marks += ["pinned"] if memory["pinned"] else []
    marks += [] if memory["state"] == "current" else [memory["state"]]
    prefix = f"[{', '.join(marks)}] " if marks else ""
    return f"{memory['id']}  {_date(memory['said_at'])}  {prefix}{_one_line(memory['text'])}"


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _time_of(date: str) -> float:
    try:
        return datetime.fromisoformat(date).timestamp()
    except (ValueError, OverflowError):
        raise ForewordError(f"{date!r} is not a date; write it as 2030-01-31") from None
