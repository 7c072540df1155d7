"""Reaching the daemon from another process: starting it, replacing it, and calling it."""

import errno
import json
import os
import signal
import socket
import time
from contextlib import closing, suppress
from pathlib import Path

from foreword import client
from foreword.app.operations import Operation, P, R
from foreword.core.paths import data_folder
from foreword.daemon import heap, lock
from foreword.errors import ForewordError

# A daemon that does not answer a ping for this long is frozen.
FROZEN_SECONDS = 5
START_SECONDS = 20
POLL_SECONDS = 0.005
# A daemon that dies as it starts is not started again at once.
RESTART_SECONDS = 2

# What the answers so far have said is wrong with the settings, for a command to print at its end.
settings_problems: dict[str, None] = {}


class Unreachable(ForewordError):
    pass


class Caller:
    """Runs operations about a folder: by default, the current one."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def call(self, operation: Operation[P, R], /, *values: P.args, **named: P.kwargs) -> R:
        """In the daemon, which is started if need be."""
        body, folder = json.dumps([values, named]).encode(), str(self._folder or Path.cwd())
        request = client.message(operation.name, body, folder, dict(os.environb))
        with reach(data_folder()) as connection:
            try:
                connection.sendall(request)
                reply = client.read_frame(connection)
            except OSError:
                raise ForewordError("the daemon stopped before it answered; try again") from None
        if reply[:1] != client.ANSWER:
            raise ForewordError(reply[1:].decode() or "the daemon is being replaced; try again")
        return _result(operation, reply[1:])

    def read(self, operation: Operation[P, R], /, *values: P.args, **named: P.kwargs) -> R:
        """Like `call`, for an operation that changes nothing. It also works in a sandbox."""
        try:
            return self.call(operation, *values, **named)
        except Unreachable:
            return self.run_here(operation, *values, **named)

    def run_here(self, operation: Operation[P, R], /, *values: P.args, **named: P.kwargs) -> R:
        """In this process, without writing anything."""
        from foreword.app import dispatch
        from foreword.app.wiring import App
        from foreword.core.request import Request

        with closing(App(data_folder(), read_only=True)) as app:
            request = Request.of(app.home, self._folder or Path.cwd(), os.environ)
            body = json.dumps([values, named]).encode()
            return _result(operation, dispatch.run(app, request, operation.name, body))


call, read, run_here = Caller().call, Caller().read, Caller().run_here


def _result(operation: Operation[..., R], answer: bytes) -> R:
    result: R
    result, problems = json.loads(answer)
    settings_problems.update(dict.fromkeys(problems))
    return result


def reach(home: Path) -> socket.socket:
    """A connection to a daemon that has just answered a ping from this build."""
    deadline = time.monotonic() + START_SECONDS
    started_at, starts = -RESTART_SECONDS - 1.0, 0
    silent_holder, silent_since = None, 0.0
    while (now := time.monotonic()) < deadline:
        try:
            if _ask(home, "ping") == client.ANSWER:
                return _connect(home)
        except PermissionError as error:
            raise Unreachable(f"the daemon cannot be reached from here ({error})") from None
        except OSError:
            pass
        if (holder := lock.holder(home)) is None:
            if now - started_at > RESTART_SECONDS:
                if starts == 3:
                    break
                start(home)
                started_at, starts = now, starts + 1
        elif holder != silent_holder:
            silent_holder, silent_since = holder, now
        elif now - silent_since >= FROZEN_SECONDS:
            _kill(home, holder, "it stopped answering")
        time.sleep(POLL_SECONDS)
    raise Unreachable(f"the daemon did not start; look in {home}/logs/foreword.log for the cause")


def start(home: Path) -> None:
    """Launch a daemon, unless one is running. Of several launched at once, one stays."""
    from foreword.core import processes

    if lock.holder(home) is not None:
        return
    nearest = next(path for path in (home, *home.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise Unreachable(f"{home} cannot be written; fix its permissions or set FOREWORD_HOME")
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(client.socket_path(os.fsencode(home))) == errno.EPERM:
            raise Unreachable("the daemon cannot be reached from this sandbox")
    processes.start_detached(processes.python("foreword.daemon"), os.environ | heap.ENVIRONMENT)


def stop(home: Path) -> bool:
    """Whether a daemon was running. It is gone when this returns."""
    if (holder := lock.holder(home)) is None:
        return False
    deadline = time.monotonic() + FROZEN_SECONDS
    while lock.holder(home) == holder:
        if time.monotonic() > deadline + 1:
            raise Unreachable(
                "the daemon cannot be stopped from here; run this outside the sandbox"
            )
        if time.monotonic() > deadline:
            _kill(home, holder, "it did not stop when asked")
        else:
            with suppress(OSError):
                _ask(home, "stop", timeout=1)
        time.sleep(POLL_SECONDS)
    return True


def _connect(home: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        client.connect(connection, os.fsencode(home))
    except OSError:
        connection.close()
        raise
    return connection


def _ask(home: Path, operation: str, timeout: float = 1) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        client.connect(connection, os.fsencode(home))
        connection.sendall(client.message(operation, b"", "/", {}))
        return client.read_frame(connection)[:1]


def _kill(home: Path, holder: int, reason: str) -> None:
    """Only the process that the kernel names as the lock's holder is ever signalled."""
    from foreword.core.log import Log

    if holder and lock.holder(home) == holder:
        Log(home).error("daemon", f"the daemon (process {holder}) was ended: {reason}")
        with suppress(OSError):
            os.kill(holder, signal.SIGKILL)
