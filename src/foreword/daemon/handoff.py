"""What the client starts when no daemon takes its event.

The client's connection is this process's stdin. The event is queued first, so that it is safe
whatever becomes of the daemon; then the daemon is brought up and its answer passed back.
"""

import os
import socket
from contextlib import suppress

from foreword import client

RELAY_SECONDS = 30


def main() -> None:
    os.umask(0o077)
    with socket.socket(fileno=0) as caller:
        caller.settimeout(RELAY_SECONDS)
        # Before any slow import: a socket holds only 8 KB on macOS, and the client, which ends at
        # its deadline, would take the rest of the event with it.
        received: tuple[bytes, bytes] | OSError
        try:
            received = client.read_frame(caller), client.read_frame(caller)
        except OSError as error:
            received = error
        _relay(caller, received)


def _relay(caller: socket.socket, received: tuple[bytes, bytes] | OSError) -> None:
    from foreword.core.paths import data_folder
    from foreword.daemon import link
    from foreword.errors import ForewordError

    home = data_folder()
    with suppress(ForewordError):
        link.start(home)  # it loads while the imports below do

    from foreword.app import hook
    from foreword.app.wiring import App
    from foreword.daemon import wire

    app = App(home)
    with app.log.guard("daemon"):
        if isinstance(received, OSError):
            raise received
        header, body = received
        message = wire.parse(header, body)
        app.log.write("handoff", data={"reason": "no daemon took the event"})
        seconds = hook.queue(app, message.host, body, message.delivery)
        wire.send(caller, client.STORED, b"%f" % seconds)
        with link.reach(home) as daemon:
            daemon.settimeout(RELAY_SECONDS)
            daemon.sendall(client.frame(header) + client.frame(body))
            while (reply := client.read_frame(daemon))[:1] == client.STORED:
                pass
            wire.send(caller, client.ANSWER, reply[1:])


if __name__ == "__main__":
    main()
