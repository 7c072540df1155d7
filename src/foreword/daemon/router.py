"""Hand each message to the service, and send back what comes of it."""

import socket
import threading
from concurrent.futures import Future
from pathlib import Path

from foreword import client
from foreword.core.log import describe
from foreword.core.ordering import Queues
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.daemon import wire
from foreword.errors import ForewordError
from foreword.service import operations
from foreword.service.hooks import Hook

RECENT_DELIVERIES = 256


class Router:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        # A client that finds us slow sends its event again through the hand-off.
        self._answers: dict[str, Future[bytes]] = {}
        self._lock = threading.Lock()
        self._replies, self._follow_ups = Queues(), Queues()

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
        with self._runtime.background.in_hook():
            self._serve_hook(connection, message, ours)

    def _serve_hook(
        self, connection: socket.socket, message: wire.Message, answer: Future[bytes]
    ) -> None:
        with self._runtime.background.answering():
            hook = Hook(self._runtime, message.host, message.body, message.delivery)
            hook.record()
            wire.send(connection, client.STORED, b"%f" % hook.seconds_allowed)
            # Parallel tool calls must not both be given what is due only once.
            with self._replies.join(hook.agent):
                reply = hook.answer()
                # Joined before the host can send its next event.
                in_order = self._follow_ups.join(hook.session)
            answer.set_result(reply)
            wire.send(connection, client.ANSWER, reply)
        with in_order:
            hook.follow_up()

    def _serve_operation(self, connection: socket.socket, message: wire.Message) -> None:
        try:
            request = Request(self._runtime, Path(message.delivery.cwd), message.delivery.env)
            answer = operations.run_encoded(request, message.operation, message.body)
            wire.send(connection, client.ANSWER, answer)
        except Exception as error:
            cause = describe(error)
            if not isinstance(error, ForewordError):
                cause = self._runtime.log.error(message.operation, error)
                cause += f" (details are in {self._runtime.log.path})"
            wire.send(connection, client.ERROR, cause.encode(errors="replace"))
