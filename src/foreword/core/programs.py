"""Running a slow program, such as a clone, so that it outlives neither its deadline nor us."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from foreword.errors import ForewordError

# The shell's input is a pipe that only this process can write to, so it ends when we do, however
# we end. The shell then takes its process group with it. The program reads the file named by $0.
_SUPERVISOR = 'exec 3<&0 <"$0"; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def run(command: list[str], env: Mapping[str, str], deadline: float) -> bytes:
    """Its output. Raises TimeoutError at the deadline, and ForewordError when it fails."""
    done = execute(command, env, deadline)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["it failed"]
        raise ForewordError(next((line for line in lines if line.startswith("fatal")), lines[-1]))
    return done.stdout


def execute(
    command: list[str],
    env: Mapping[str, str],
    deadline: float,
    stdin: bytes = b"",
    folder: Path | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Raises TimeoutError at the deadline."""
    lifeline, our_end = os.pipe()
    with open(lifeline, "rb"), open(our_end, "wb"), TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            ["/bin/sh", "-c", _SUPERVISOR, f"/dev/fd/{given.fileno()}", *command],
            cwd=folder,
            env=env,
            stdin=lifeline,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[given.fileno()],
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise TimeoutError("it took too long") from None
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
