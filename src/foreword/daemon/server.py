"""The daemon's life: accept callers, each on a thread, until stopped, replaced or idle."""

import os
import select
import signal
import socket
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from foreword import client
from foreword.app import upkeep
from foreword.app.wiring import App
from foreword.core.request import Request
from foreword.daemon import heap, lock, wire
from foreword.daemon.router import Router

UPKEEP_SECONDS = 10
MAX_CALLERS = 256  # at once; more wait their turn
CALLER_SECONDS = 30
DRAIN_SECONDS = 2
# A hook's thread gives up the GIL at every system call, and waits this long to get it back.
SWITCH_SECONDS = 0.0002


class Server:
    def __init__(self, home: Path, listener: socket.socket, path: Path, build: str) -> None:
        self._app = App(home, is_daemon=True)
        self._router = Router(self._app)
        self._listener = listener
        self._path = path
        self._inodes = self._inodes_now()
        self._build = build
        self._threads = ThreadPoolExecutor(MAX_CALLERS)
        self._callers: set[Future[None]] = set()
        self._last_call = time.monotonic()
        self._idle_limit = self._own_request().daemon_settings.idle_seconds
        self._wake, self._waker = os.pipe()

    def run(self) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        signal.signal(signal.SIGTERM, lambda *_: self._leave())
        self._app.log.clear("daemon")
        upkeep.resume(self._app, self._own_request())
        self._app.scheduler.every(1, "upkeep", self._maintain)
        self._app.scheduler.every(1, "check for idleness", self._leave_if_done)
        while self._wake not in select.select([self._listener.fileno(), self._wake], [], [])[0]:
            self._accept()
        self._shut_down()

    def _maintain(self) -> float:
        self._app.maintain()
        heap.give_back()
        return min(UPKEEP_SECONDS, self._idle_limit / 4)

    def _leave_if_done(self) -> float:
        self._idle_limit = self._own_request().daemon_settings.idle_seconds
        if self._is_done(self._idle_limit):
            self._leave()
        return min(UPKEEP_SECONDS, self._idle_limit / 4)

    def _own_request(self) -> Request:
        """For work that no caller asked for."""
        env = {"HOME": str(Path.home())}
        return Request.of(self._app.home, Path("/"), env, is_from_user=False)

    def _accept(self) -> None:
        with self._app.log.guard("daemon"):
            connection, _ = self._listener.accept()
            self._callers.add(caller := self._threads.submit(self._serve, connection))
            caller.add_done_callback(self._callers.discard)

    def _inodes_now(self) -> list[int]:
        """Of the socket and the lock. Once either is deleted, another daemon may take our place."""
        try:
            return [path.stat().st_ino for path in (self._path, self._app.home / lock.FILE_NAME)]
        except OSError:
            return []

    def _is_done(self, idle_limit: float) -> bool:
        is_busy = self._callers or self._app.scheduler.pending()
        is_idle = not is_busy and time.monotonic() - self._last_call > idle_limit
        return is_idle or self._inodes_now() != self._inodes

    def _leave(self) -> None:
        os.write(self._waker, b"!")

    def _shut_down(self) -> None:
        if self._inodes_now() == self._inodes:
            with suppress(OSError):
                self._path.unlink()
        self._listener.close()
        wait(list(self._callers), DRAIN_SECONDS)
        self._app.close()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection:
                connection.settimeout(CALLER_SECONDS)
                self._route(connection, wire.parse(*wire.receive(connection)))
        except Exception as error:
            self._app.log.error("caller", error)

    def _route(self, connection: socket.socket, message: wire.Message) -> None:
        if message.operation == "stop" or wire.supersedes(message.build, self._build):
            self._leave()
            wire.send(connection, client.LEAVING)
        elif message.operation == "ping":
            wire.send(connection, client.ANSWER)
        else:
            self._last_call = time.monotonic()
            self._router.serve(connection, message)
