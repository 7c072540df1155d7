"""Reading the messages that `client.message` writes."""

import os
import socket
from contextlib import suppress
from typing import NamedTuple

from foreword import client
from foreword.hosts.base import Delivery


class Message(NamedTuple):
    operation: str
    build: str
    delivery: Delivery
    body: bytes

    @property
    def host(self) -> str:
        return self.operation.removeprefix(client.HOOK)


def parse(header: bytes, body: bytes) -> Message:
    operation, build, id, time, cwd, *pairs = header.decode(errors="surrogateescape").split("\0")
    env = dict(pair.split("=", 1) for pair in pairs)
    return Message(operation, build, Delivery(id, float(time), cwd, env), body)


def receive(connection: socket.socket) -> tuple[bytes, bytes]:
    return client.read_frame(connection), client.read_frame(connection)


def send(connection: socket.socket, kind: bytes, data: bytes = b"") -> None:
    """A caller that has stopped waiting is no error."""
    with suppress(ConnectionError, TimeoutError):
        connection.sendall(client.frame(kind + data))


def supersedes(theirs: str, ours: str) -> bool:
    """Whether a caller's build is a later one than the daemon's, or has taken its place."""
    their_version, their_time, their_place = theirs.split(" ", 2)
    our_version, our_time, our_place = ours.split(" ", 2)
    if their_place == our_place:
        # Only what is on the disk now counts: a hook may have started before the upgrade.
        return their_time != our_time and client.build() != ours
    if not os.path.exists(our_place):
        return True
    # A total order, so that two installs in use never take turns.
    return (_numbers(their_version), int(their_time)) > (_numbers(our_version), int(our_time))


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]
