"""Running `foreword ui`."""

import subprocess
from contextlib import contextmanager

from support.user import BIN

HOSTILE = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


@contextmanager
def serving_page(user):
    """Yields the link that the command prints."""
    command = [BIN / "foreword", "ui"]
    with subprocess.Popen(command, cwd=user.cwd, env=user.env, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().split()[1]
        finally:
            server.terminate()
