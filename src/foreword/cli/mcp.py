"""`mcp`."""

import os
import sys
from pathlib import Path


def mcp(*, home: Path | None = None) -> None:
    """Offer code search, history and memories as MCP tools.

    Your coding CLI starts this by itself, and talks to it on stdin and stdout.

    Parameters
    ----------
    home
        The data folder, for a host that does not pass FOREWORD_HOME on.
    """
    from foreword.mcp import stdio

    if home:
        os.environ["FOREWORD_HOME"] = str(home)
    if sys.stdin.isatty():
        print("Waiting for an MCP client on stdin. Press Ctrl-D to stop.", file=sys.stderr)
    stdio.run()
