"""The `search-beads` command. It has no options: every argument is part of the query."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from foreword.app import operations
from foreword.cli.common import printable
from foreword.cli.main import run
from foreword.daemon import link
from foreword.errors import ForewordError
from foreword.text.cutting import cut
from foreword.text.frames import one_line

if TYPE_CHECKING:
    from foreword.history.commands import Found

MAX_FROM_BEADS = 5
MAX_FROM_HISTORY = 3
MAX_MESSAGE_BYTES = 700
# A message and its trace are the same if they start alike.
SAME_START_CHARS = 80


def main() -> None:
    sys.argv.insert(1, "--")
    run(App(default_command=search_beads, name="search-beads", help_flags=[], version_flags=[]))


def search_beads(*words: str) -> None:
    if not (query := " ".join(words).strip()):
        raise ForewordError("there is nothing to search for; run `search-beads WORDS...`")
    folder = Path(os.environ.get("SEARCH_BEADS_CWD") or Path.cwd()).absolute()
    # Here rather than in the daemon: `bd` then runs with the caller's own rights.
    found = link.Caller(folder).run_here(operations.BEADS_SEARCH, query, MAX_FROM_BEADS)
    results = ["\n".join(lines) for lines in found["results"]]
    results += _from_history(query, folder, shown="\n".join(results))
    if found["problem"]:
        print(
            f"foreword: {found['problem']}. Only the open issues that were last read were searched,"
            " with the recorded sessions; `foreword history search` has more of those.",
            file=sys.stderr,
        )
        if not results:
            sys.exit(1)
    print(printable("\n\n".join(results)) or "Nothing in Beads or in earlier sessions matches.")


def _from_history(query: str, folder: Path, shown: str) -> list[str]:
    """Sessions are in Beads only where `beads.traces` is on, and cut short there."""
    try:
        hits = link.Caller(folder).read(operations.HISTORY_SEARCH, query, top_k=MAX_FROM_HISTORY)
    except ForewordError as error:
        print(f"foreword: earlier sessions were not searched: {error}", file=sys.stderr)
        return []
    return [
        _described(hit)
        for hit in hits["results"]
        if one_line(hit["text"])[:SAME_START_CHARS] not in shown
    ]


def _described(hit: "Found") -> str:
    text = cut(one_line(hit["text"]), MAX_MESSAGE_BYTES)
    heading = one_line(f"[session {hit['session']}] ({str(hit['time'])[:10]})")
    return f"{heading}\n{hit['role'].capitalize()}: {text}"
