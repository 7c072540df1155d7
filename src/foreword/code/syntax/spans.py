"""What each way of finding definitions returns."""

import re
from enum import IntEnum

# A function this long is often a module in disguise, with definitions of its own.
WRAPPER_LINES = 100
MAX_COMMENT_LINES = 60
OPENING_BYTES = 200  # of a definition, which are enough to tell its sort

_COMMENT_OR_DECORATOR = re.compile(
    rb"\s*(?:#(?!include|if|endif|define)|//|/\*|\*|--|@|;;|\[\w|template\b)"
)


class Sort(IntEnum):
    VALUE = 0
    FUNCTION = 1
    TYPE = 2
    SCOPE = 3  # adds to something defined elsewhere: a namespace, an `impl`, an extension
    SECTION = 4  # of prose, configuration or a notebook, named by its heading, key or cell


Span = tuple[bytes, Sort, int, int]  # a name, its sort, and the first and last line


def first_line(lines: list[bytes], head: int) -> int:
    """Where the comments and decorators above the line `head` begin."""
    first, limit = head, max(1, head - MAX_COMMENT_LINES)
    while first > limit and _COMMENT_OR_DECORATOR.match(lines[first - 2]):
        first -= 1
    # Elixir's documentation is a string above the definition.
    if first > limit and lines[first - 2].strip() == b'"""':
        above = (n for n in range(first - 2, limit - 1, -1) if b'"""' in lines[n - 1])
        opening = next(above, first)
        return opening if b"@doc" in lines[opening - 1] else first
    return first
