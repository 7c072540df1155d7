"""Child processes. Every one that Foreword starts is started here."""

import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from foreword.client import PYTHON_FLAGS
from foreword.errors import ForewordError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Finished = subprocess.CompletedProcess[bytes]
Child = subprocess.Popen[bytes]

NICENESS = 15
ALLOCATIONS_A_COLLECTION = 50_000

# The shell's input is a pipe that only this process can write to, so it ends when we do, however
# we end. The shell then takes its process group with it. The program reads the file named by $0.
_SUPERVISOR = 'exec 3<&0 <"$0"; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def python(module: str) -> list[str]:
    """The command that runs one of our modules, whatever folder it is started in."""
    return [sys.executable, *PYTHON_FLAGS, "-m", module]


def run(
    command: list[str],
    env: Mapping[str, str],
    seconds: float,
    stdin: bytes = b"",
    folder: Path | None = None,
    supervised: bool = True,
) -> Finished:
    """Raises TimeoutError after `seconds`, having ended the program and all that it started.

    A supervised program also ends when this process does. That takes a shell, and a temporary
    file for any input, which a quick program can do without.
    """
    with ExitStack() as stack:
        source, shared = PIPE, []
        if supervised:
            source, our_end = os.pipe()
            stack.callback(os.close, source)
            stack.callback(os.close, our_end)
            if stdin:
                given = stack.enter_context(TemporaryFile())
                given.write(stdin)
                given.seek(0)
                shared = [given.fileno()]
            path = f"/dev/fd/{shared[0]}" if shared else os.devnull
            command = ["/bin/sh", "-c", _SUPERVISOR, path, *command]
        with subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=source,
            stdout=PIPE,
            stderr=PIPE,
            pass_fds=shared,
            start_new_session=True,
        ) as child:
            try:
                printed, errors = child.communicate(None if supervised else stdin, seconds)
            except subprocess.TimeoutExpired:
                raise TimeoutError("it took too long") from None
            finally:
                if child.returncode is None:
                    with suppress(OSError):
                        os.killpg(child.pid, signal.SIGKILL)
    return Finished(command, child.returncode, printed, errors)


def output(command: list[str], env: Mapping[str, str], seconds: float) -> bytes:
    """Like `run`, but a failure raises ForewordError with the program's own words."""
    done = run(command, env, seconds)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines() or ["it failed"]
        raise ForewordError(next((line for line in lines if line.startswith("fatal")), lines[-1]))
    return done.stdout


def start_piped(command: list[str]) -> Child:
    """A program that answers on its output what is sent to its input, until that closes."""
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)


def start_detached(command: list[str], env: Mapping[str, str]) -> None:
    """The shell exits at once, so the program is no child of ours and leaves no zombie."""
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *command],
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        cwd="/",
        env=env,
        start_new_session=True,
    )


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # absent on macOS
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def workers(count: int = 1) -> Iterator["ProcessPoolExecutor"]:
    """Low-priority processes for one piece of heavy work, whose memory then goes back."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Forking a process that has threads can deadlock the child.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _become_worker)
    try:
        yield pool
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    pool.shutdown(wait=False, cancel_futures=True)


def _become_worker() -> None:
    os.nice(NICENESS)
    gc.set_threshold(ALLOCATIONS_A_COLLECTION)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
