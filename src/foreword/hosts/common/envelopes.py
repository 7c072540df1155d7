"""Text that a program wrapped in a tag of its own."""

import re

# No HTML element has a name like `task-notification` or `recommended_plugins`.
_OPENING = re.compile(r"<([a-z]+(?:[_-][a-z]+)+)(?:\s[^<>]*)?>", re.IGNORECASE)


def is_envelope(text: str) -> bool:
    """Whether nothing stands outside such tags. For text that the host has not marked."""
    rest = text.strip()
    while opening := _OPENING.match(rest):
        _, closing, rest = rest.partition(f"</{opening[1]}>")
        if not closing:
            return False
        if not (rest := rest.lstrip()):
            return True
    return False
