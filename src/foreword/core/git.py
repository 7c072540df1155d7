"""Asking git about a repository."""

import os
from pathlib import Path

from foreword.core import processes
from foreword.errors import ForewordError

# The daemon has the environment of whichever host started it, which may be bare or about one
# repository.
_INSTALL_VARIABLES = ("GIT_EXEC_PATH", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_GLOBAL")
_USUAL_PROGRAM_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin")


def git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 30) -> bytes:
    """Git's output. Exit status 1, which means "nothing found" to its queries, is not an error."""
    status, output, cause = _run(folder, arguments, stdin, timeout)
    if status == 1:
        check_works()  # a stand-in for git, such as Apple's, answers everything that way
    elif status:
        raise ForewordError(f"git {arguments[0]} failed in {folder}: {cause}")
    return output


def check_works() -> None:
    status, output, cause = _run(Path("/"), ("--version",), b"", timeout=30)
    if status or not output:
        raise ForewordError(f"git does not work ({cause}); install or repair it")


def _run(
    folder: Path, arguments: tuple[str, ...], stdin: bytes, timeout: float
) -> tuple[int, bytes, str]:
    """The exit status, the output, and what to tell the user if it failed."""
    # A repository's own settings must not start programs, and the daemon serves many repositories.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _INSTALL_VARIABLES
    }
    env["PATH"] = os.pathsep.join(filter(None, (env.get("PATH"), *_USUAL_PROGRAM_FOLDERS)))
    env["GIT_NO_LAZY_FETCH"] = "1"  # in a partial clone, reading the log would use the network
    try:
        done = processes.run(command, env, timeout, stdin, folder, supervised=False)
    except OSError as error:
        raise ForewordError(f"git did not run in {folder} ({error}); check that it works") from None
    cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return done.returncode, done.stdout, cause or f"exit status {done.returncode}"
