"""Text that a program wrapped in a tag of its own."""

import re

_OPENING = re.compile(r"<([a-z][\w-]*)(?:\s[^<>]*)?>")


def is_envelope(text: str, separator: str = "-") -> bool:
    """Whether nothing stands outside such tags. For text that the host has not marked.

    Unlike HTML's, their names have several words, which each host joins with its own `separator`.
    """
    rest = text.strip()
    while (opening := _OPENING.match(rest)) and separator in opening[1]:
        _, closing, rest = rest.partition(f"</{opening[1]}>")
        if not closing:
            return False
        if not (rest := rest.lstrip()):
            return True
    return False
