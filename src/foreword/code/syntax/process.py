"""Asking the parser's process for a file's definitions. It is started on demand."""

import atexit
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from foreword.client import PYTHON_FLAGS
from foreword.code.syntax.spans import Span

PARSED = frozenset({
    "bash", "c", "cpp", "csharp", "dart", "elixir", "go", "haskell", "java", "javascript", "julia",
    "kotlin", "lua", "perl", "php", "python", "ruby", "rust", "scala", "solidity", "starlark",
    "swift", "tsx", "typescript", "zig",
})  # fmt: skip


class ParserProcess:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def spans(self, source: bytes, language: str) -> list[Span] | None:
        """None without a grammar, and for a file that takes too much time or memory."""
        if language not in PARSED:
            return None
        with self._lock:
            try:
                return self._ask(source, language)
            except (OSError, EOFError, pickle.UnpicklingError):
                had_left_idle = self.close() == -signal.SIGALRM
                return self.spans(source, language) if had_left_idle else None

    def close(self) -> int:
        """Returns the child's exit status."""
        child, self._child = self._child, None
        if child is None:
            return 0
        with suppress(OSError), child:
            child.kill()
        return child.wait()

    def _ask(self, source: bytes, language: str) -> list[Span] | None:
        self._child = child = self._child or subprocess.Popen(
            [sys.executable, *PYTHON_FLAGS, "-m", __package__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert child.stdin
        assert child.stdout
        child.stdin.write(pickle.dumps((language, source)))
        child.stdin.flush()
        found: list[Span] | None = pickle.load(child.stdout)
        return found


PARSER = ParserProcess()
atexit.register(PARSER.close)
