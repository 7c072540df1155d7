"""RE2 patterns over bytes, compiled on first use. RE2 never backtracks."""

from functools import cache
from typing import Any

Span = tuple[int, int]

# With RE2's usual 8 MB, the prefilters outgrow their cache of states and run at half the speed.
MAX_AUTOMATON_BYTES = 16 * 1024 * 1024


@cache
def compiled(pattern: str, groups: bool = True) -> Any:
    """One of our own patterns. Without `groups`, RE2 needs only its fastest engine."""
    import re2

    options = _bytewise()
    options.never_capture = not groups
    options.max_mem = MAX_AUTOMATON_BYTES
    return re2.compile(pattern.encode(), options)


@cache
def compiled_set(patterns: tuple[str, ...]) -> Any:
    """Its `Match` gives the indexes of the patterns that occur, in one pass."""
    import re2

    searched = re2.Set.SearchSet(_bytewise())
    for pattern in patterns:
        searched.Add(pattern.encode())
    searched.Compile()
    return searched


def _bytewise() -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return options


@cache
def compiled_for_user(pattern: str) -> Any:
    """Raises ValueError, with the reason, for a pattern that RE2 does not take."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def fits(pattern: str, value: bytes) -> bool:
    return compiled(pattern).fullmatch(value) is not None
