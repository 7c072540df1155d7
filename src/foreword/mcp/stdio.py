"""`foreword mcp`: one process for each session of a host, which ends with that host."""

import gc
import os
import threading
import time
from pathlib import Path

PARENT_POLL_SECONDS = 0.5


def run() -> None:
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    gc.disable()  # the SDK's types are all kept, and looking for garbage among them is slow
    from foreword.mcp import local_tools  # slow to import, and the host may die meanwhile

    gc.freeze()
    gc.enable()
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".").absolute()
    local_tools.make_server(folder).run("stdio")


def _exit_with(parent: int) -> None:
    """The end of stdin is not enough: another child of a killed host may hold the pipe open."""
    while os.getppid() == parent:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(0)
