"""`foreword mcp`: one process for each session of a host, which ends with that host."""

import gc
import os
import threading
import time
from pathlib import Path

from foreword import hosts
from foreword.core.paths import data_folder
from foreword.install import launcher

POLL_SECONDS = 0.5


def run() -> None:
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    gc.disable()  # the SDK's types are all kept, and looking for garbage among them is slow
    from foreword.mcp import local_tools  # slow to import, and the host may die meanwhile

    gc.freeze()
    gc.enable()
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".").absolute()
    try:
        local_tools.make_server(folder).run("stdio")
    except* ConnectionError:  # a short run of a host can end before the first reply
        os._exit(0)


def _exit_with(parent: int) -> None:
    """The end of stdin is not enough: another child of a killed host may hold the pipe open.

    It also ends at an uninstall, or its next tool call would bring the daemon back.
    """
    was_installed = _is_installed()
    while os.getppid() == parent and (not was_installed or _is_installed()):
        time.sleep(POLL_SECONDS)
    os._exit(0)


def _is_installed() -> bool:
    home = data_folder()
    return any(launcher.path(home, host).exists() for host in hosts.NAMES)
