"""Asking the parser's process for a file's definitions. It is started on demand."""

import atexit
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from foreword.code.syntax.spans import Span
from foreword.core import processes

PARSED = frozenset({
    "bash", "c", "cpp", "csharp", "dart", "elixir", "go", "haskell", "java", "javascript", "julia",
    "kotlin", "lua", "perl", "php", "python", "ruby", "rust", "scala", "solidity", "starlark",
    "swift", "tsx", "typescript", "zig",
})  # fmt: skip


class Source(NamedTuple):
    language: str
    text: bytes


class ParserProcess:
    def __init__(self) -> None:
        self._child: processes.Child | None = None
        self._unanswered: deque[Source] = deque()
        self._lock = threading.RLock()

    def parse_ahead(self, sources: Iterable[Source]) -> None:
        """These will be asked for next, in this order. The child works while the caller does."""
        with self._lock:
            if parsed := [source for source in sources if source.language in PARSED]:
                with suppress(OSError):  # asking will find that the child has gone
                    self._send(parsed)

    def spans(self, source: Source) -> list[Span] | None:
        """None without a grammar, and for a file that takes too much time or memory."""
        if source.language not in PARSED:
            return None
        with self._lock:
            try:
                if not self._unanswered or self._unanswered[0] != source:
                    self._send([source])
                return self._receive()
            except (OSError, EOFError, pickle.UnpicklingError):
                had_left_idle = self.close() == -signal.SIGALRM
                return self.spans(source) if had_left_idle else None

    def close(self) -> int:
        """Returns the child's exit status."""
        child, self._child = self._child, None
        self._unanswered.clear()
        if child is None:
            return 0
        with suppress(OSError), child:
            child.kill()
        return child.wait()

    def _send(self, sources: list[Source]) -> None:
        if self._unanswered:  # it is busy with files that nobody wants any more
            self.close()
        self._child = self._child or processes.start_piped(processes.python("foreword.code.syntax"))
        self._unanswered.extend(sources)
        assert self._child.stdin
        self._child.stdin.write(pickle.dumps(list(map(tuple, sources))))
        self._child.stdin.flush()

    def _receive(self) -> list[Span] | None:
        assert self._child
        assert self._child.stdout
        found: list[Span] | None = pickle.load(self._child.stdout)
        self._unanswered.popleft()
        return found


PARSER = ParserProcess()
atexit.register(PARSER.close)
