"""Hand each message to the hook or to an operation, and send back what comes of it."""

import socket
import threading
from concurrent.futures import Future
from pathlib import Path

from foreword import client
from foreword.app import dispatch, hook
from foreword.app.wiring import App
from foreword.core.log import describe
from foreword.core.request import Request
from foreword.daemon import wire
from foreword.errors import ForewordError

RECENT_DELIVERIES = 256


class Router:
    def __init__(self, app: App) -> None:
        self._app = app
        # A client that finds us slow sends its event again through the hand-off.
        self._answers: dict[str, Future[bytes]] = {}
        self._lock = threading.Lock()

    def serve(self, connection: socket.socket, message: wire.Message) -> None:
        if not message.operation.startswith(client.HOOK):
            self._serve_operation(connection, message)
            return
        ours: Future[bytes] = Future()
        with self._lock:
            first = self._answers.setdefault(message.delivery.id, ours)
            if len(self._answers) > RECENT_DELIVERIES:
                del self._answers[next(iter(self._answers))]
        if first is not ours:
            wire.send(connection, client.ANSWER, first.result(connection.gettimeout()))
            return

        def stored(seconds: float) -> None:
            wire.send(connection, client.STORED, b"%f" % seconds)

        def answer(output: bytes) -> None:
            ours.set_result(output)
            wire.send(connection, client.ANSWER, output)

        hook.run(self._app, message.host, message.body, message.delivery, stored, answer)

    def _serve_operation(self, connection: socket.socket, message: wire.Message) -> None:
        try:
            request = Request.of(self._app.home, Path(message.delivery.cwd), message.delivery.env)
            answer = dispatch.run(self._app, request, message.operation, message.body)
            wire.send(connection, client.ANSWER, answer)
        except Exception as error:
            cause = describe(error)
            if not isinstance(error, ForewordError):
                cause = self._app.log.error(message.operation, error)
                cause += f" (details are in {self._app.log.path})"
            wire.send(connection, client.ERROR, cause.encode(errors="replace"))
