"""`ui`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from foreword.errors import ForewordError


def ui(
    *, port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 0
) -> None:
    """Browse sessions, memories and what each prompt was given.

    It prints the link to a page on this machine, and serves that until Ctrl-C.

    Parameters
    ----------
    port
        The port on 127.0.0.1. Without it, a free one is picked.
    """
    import secrets
    import socket

    import uvicorn

    from foreword.ui.app import make_app

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ForewordError(
            f"port {port} cannot be used ({error.strerror}); try another --port"
        ) from None
    # Or else each reply waits 40 ms for the browser's acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    # The link is printed, not opened: other users could read a browser's command line.
    print(f"Open http://127.0.0.1:{port}/{token}/\nPress Ctrl-C to stop.", flush=True)
    config = uvicorn.Config(make_app(token, port, Path.cwd()), log_level="warning")
    uvicorn.Server(config).run([listener])
