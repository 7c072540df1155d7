"""Start the daemon. The socket is up before the slow imports, so that early callers just wait."""

import gc
import os
import socket
from pathlib import Path

from foreword import client
from foreword.core.paths import data_folder, private_folder
from foreword.daemon import heap, imports, lock

BACKLOG = 256


def listen(path: Path) -> socket.socket:
    folder = private_folder(path.parent)
    if folder.lstat().st_uid != os.getuid() or folder.stat().st_uid != os.getuid():
        raise PermissionError(f"{path.parent} is not a folder that you own; remove it")
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen(BACKLOG)
    return listener


def main() -> None:
    os.umask(0o077)
    gc.set_threshold(50_000)  # the default spends a tenth of the start on collections
    # The products are small, and a pool of spinning threads would cost more than it gains.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    for name in heap.ENVIRONMENT:
        os.environ.pop(name, None)  # it has been read, and would slow the workers
    home = private_folder(data_folder())
    if not lock.acquire(home):
        return
    build = client.build()
    path = Path(os.fsdecode(client.socket_path(os.fsencode(home))))
    try:
        home.chmod(0o700)
        listener = listen(path)
    except OSError as error:
        from foreword.core.log import Log

        Log(home).fault("daemon", error)
        return

    # Every prompt needs NumPy, which takes twice as long at the end of a deep chain of imports.
    import numpy  # noqa: F401

    from foreword.daemon.server import Server

    imports.wait_for_packages()
    Server(home, listener, path, build).run()
    os._exit(0)  # what is unfinished is picked up by the next daemon


if __name__ == "__main__":
    main()
