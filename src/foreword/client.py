"""The hook client: carries a host's payload to the daemon and the answer back.

It runs under `python -I -S` on every prompt and tool call, so it imports only built-in C modules:
`os`, `socket` and `json` would double its time. It is also the one definition of the wire format
and of the socket's place, which the package imports from here.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

VERSION = "0.1.0"

MAX_BODY_BYTES = 64 * 1024 * 1024
# A hook gives up after this long, unless the daemon's STORED frame sets another limit.
DEADLINE_SECONDS = 1.8
# A healthy daemon stores an event in a millisecond. Past this, the event goes to the hand-off.
STORE_SECONDS = 0.7
# sockaddr_un holds 104 bytes on macOS and 108 on Linux.
MAX_SOCKET_PATH = 100

# The first byte of a frame from the daemon.
STORED = b"S"  # the event is safe; the rest is how many seconds the answer may take
ANSWER = b"A"
ERROR = b"E"
LEAVING = b"L"  # the daemon is older than its caller and is making way

HOOK = "hook:"  # the operation of a hook is this, then the host's name
PYTHON_FLAGS = ("-E", "-P", "-X", "utf8")  # nothing in a user's project may shadow our imports


def data_folder(environ: dict[bytes, bytes]) -> bytes:
    """Where all state lives. It never depends on the working directory."""
    home = environ.get(b"HOME")
    if not home:
        import pwd

        home = pwd.getpwuid(posix.getuid()).pw_dir.encode()
    folder = (environ.get(b"FOREWORD_HOME") or b".foreword").removeprefix(b"~/")
    if not folder.startswith(b"/"):
        folder = home + b"/" + folder
    return b"".join(b"/" + part for part in folder.split(b"/") if part not in (b"", b"."))


def socket_path(folder: bytes) -> bytes:
    path = folder + b"/daemon.sock"
    if len(path) <= MAX_SOCKET_PATH:
        return path
    digest = int.from_bytes(folder) % (2**64 - 59)
    return b"/tmp/foreword-%d/%x.sock" % (posix.getuid(), digest)


def build() -> str:
    """Identifies the installed code: its version, when it was installed, and where."""
    folder = __file__.rpartition("/")[0]
    # uv links an unchanged file from its cache, with its old time. The folder's time is new.
    installed = max(posix.stat(path).st_mtime_ns for path in (__file__, folder))
    return f"{VERSION} {installed} {__file__}"


def frame(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def read_frame(connection: _socket.socket) -> bytes:
    size = int.from_bytes(_read_exactly(connection, 4))
    if size > 16 * MAX_BODY_BYTES:
        raise ConnectionError("the peer does not speak Foreword's protocol")
    return _read_exactly(connection, size)


def _read_exactly(connection: _socket.socket, size: int) -> bytes:
    parts = []
    while size:
        part = connection.recv(min(size, 1 << 17))
        if not part:
            raise ConnectionError("the connection closed in the middle of a message")
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def message(operation: str, body: bytes, cwd: str, environ: dict[bytes, bytes]) -> bytes:
    """A header frame and a body frame. The random id makes a second delivery recognisable."""
    fields = (operation, build(), posix.urandom(12).hex(), repr(time.time()), cwd)
    header = [field.encode(errors="surrogateescape") for field in fields]
    header += [name + b"=" + value for name, value in environ.items()]
    return frame(b"\0".join(header)) + frame(body)


def connect(connection: _socket.socket, folder: bytes) -> None:
    path = socket_path(folder)
    if posix.lstat(path).st_uid != posix.getuid():
        raise PermissionError("the daemon's socket belongs to another user")
    connection.connect(path)


def _exchange(connection: _socket.socket, request: bytes, started: float) -> bytes:
    connection.sendall(request)
    reply = read_frame(connection)
    if reply[:1] == STORED:
        connection.settimeout(None)
        _give_up_in(float(reply[1:]) - (time.monotonic() - started))
        reply = read_frame(connection)
    if reply[:1] != ANSWER:
        raise ConnectionError("the daemon did not take the event")
    return reply[1:]


def _ask_daemon(request: bytes, started: float) -> bytes:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(STORE_SECONDS)
    connect(connection, data_folder(posix.environ))
    return _exchange(connection, request, started)


def _hand_off(request: bytes, started: float) -> bytes:
    """Give the event to a detached process of the full package, which answers like the daemon."""
    ours, theirs = _socket.socketpair()
    if posix.fork() == 0:
        try:
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            posix.setsid()
            posix.dup2(theirs.fileno(), 0)
            null = posix.open("/dev/null", posix.O_WRONLY)
            posix.dup2(null, 1)
            posix.dup2(null, 2)
            # A host waits until every copy of its pipes is closed.
            posix.closerange(3, 65536)
            posix.chdir("/")
            command = [sys.executable, *PYTHON_FLAGS, "-m", "foreword.daemon.handoff"]
            posix.execv(sys.executable, command)
        finally:
            posix._exit(0)
    theirs.close()
    return _exchange(ours, request, started)


def _read_stdin() -> bytes:
    """One byte past the limit is kept, so that the daemon can name the cause."""
    parts, size = [], 0
    while part := posix.read(0, 1 << 16):
        if size <= MAX_BODY_BYTES:
            parts.append(part)
            size += len(part)
    return b"".join(parts) if size <= MAX_BODY_BYTES else bytes(MAX_BODY_BYTES + 1)


def _give_up_in(seconds: float) -> None:
    _signal.setitimer(_signal.ITIMER_REAL, max(seconds, 0.001))


def _working_folder() -> str:
    try:
        return posix.getcwd()
    except OSError:  # it was deleted; the payload names the folder as well
        return "/"


def main(host: str) -> None:
    """Print one reply or nothing, and exit 0 within the deadline whatever happens."""
    try:
        started = time.monotonic()
        _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
        _give_up_in(DEADLINE_SECONDS)
        request = message(HOOK + host, _read_stdin(), _working_folder(), posix.environ)
        try:
            answer = _ask_daemon(request, started)
        except OSError:
            answer = _hand_off(request, started)
        _signal.setitimer(_signal.ITIMER_REAL, 0)  # half a reply would be injected as text
        while answer:
            answer = answer[posix.write(1, answer) :]
    finally:
        posix._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
