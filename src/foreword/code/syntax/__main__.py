"""The parser's process: it reads batches of sources, and writes the spans of each in turn."""

import pickle
import resource
import signal
import sys
from contextlib import suppress

from tree_sitter import Parser

from foreword.code.syntax import grammars, skeleton, walk
from foreword.code.syntax.spans import Span

MAX_BYTES = 200_000_000
# Of CPU time, for one file. Real code takes a tenth of this or less.
BASE_SECONDS, SECONDS_A_BYTE, MAX_SECONDS = 0.25, 2e-6, 1.0
IDLE_SECONDS = 30


def spans(language: str, source: bytes) -> list[Span] | None:
    if not (grammar := grammars.load(language)):
        return None
    seconds = min(BASE_SECONDS + SECONDS_A_BYTE * len(source), MAX_SECONDS)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    source = skeleton.of(source, language)
    found = walk.spans(Parser(grammar).parse(source).root_node, source, language)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return found


def main() -> None:
    for timer in signal.SIGPROF, signal.SIGALRM:
        signal.signal(timer, signal.SIG_DFL)  # which ends the process, even in the midst of C code
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit holds already, or it is macOS, which has none
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    while True:
        signal.alarm(IDLE_SECONDS)
        batch = pickle.load(sys.stdin.buffer)
        signal.alarm(0)
        for language, source in batch:
            sys.stdout.buffer.write(pickle.dumps(spans(language, source)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError):  # the parent has gone
        main()
