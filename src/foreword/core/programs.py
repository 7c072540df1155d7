"""Running a slow program, such as a clone, so that it outlives neither its deadline nor us."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress

from foreword.errors import ForewordError

# The shell's input is a pipe that only this process can write to, so it ends when we do, however
# we end. The shell then takes its process group with it.
_SUPERVISOR = 'exec 3<&0 </dev/null; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def run(command: list[str], env: Mapping[str, str], deadline: float) -> bytes:
    """Its output. Raises TimeoutError at the deadline, and ForewordError when it fails."""
    lifeline, our_end = os.pipe()
    try:
        with subprocess.Popen(
            ["/bin/sh", "-c", _SUPERVISOR, "sh", *command],
            env=env,
            stdin=lifeline,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise TimeoutError("it took too long") from None
    finally:
        os.close(lifeline)
        os.close(our_end)
    if process.returncode:
        lines = errors.decode(errors="replace").strip().splitlines() or ["it failed"]
        raise ForewordError(next((line for line in lines if line.startswith("fatal")), lines[-1]))
    return output
