"""The tags around injected text: keeping stored text inside them, and finding them again."""

import re

CODE = "relevant-code"
MEMORIES = "relevant-memories"
RESTORED = "restored-context"

_OURS = f"{CODE}|{MEMORIES}|{RESTORED}"
# Hosts wrap our text in these, so stored text must not close them either.
_HOSTS = "system-reminder|system_reminder|hook_context"
_OPEN = r"(?:<|&(?:amp;){0,3}(?:lt|#0{0,8}60|#x0{0,8}3c);?)"
_MARKER = re.compile(rf"{_OPEN}(?=[\s/]{{0,40}}(?:{_OURS}|{_HOSTS}))", re.IGNORECASE)
_BLOCK_START = re.compile(rf"(<|&lt;)({_OURS}|{_HOSTS})(>|&gt;)")
_PLAIN_START = re.compile(rf"<(?:{_OURS}|{_HOSTS})")  # several times faster to look for
_BACKTICKS = re.compile(r"`{3,}")


def defuse(text: str) -> str:
    """Make frame tags inert, by a look-alike in place of their `<`."""
    return _MARKER.sub("‹", text)


def one_line(text: str) -> str:
    """Text for a heading or a list item, which a line break would let pose as another."""
    return defuse(" ".join(text.split()))


def fenced(code: str, language: str = "") -> str:
    """A Markdown fence longer than any in the code."""
    fence = "`" * max((len(run) + 1 for run in _BACKTICKS.findall(code)), default=3)
    return f"{fence}{language}\n{defuse(code)}\n{fence}"


def framed(tag: str, body: str) -> str:
    return f"<{tag}>\n{defuse(body)}\n</{tag}>"


def strip_injected(text: str) -> str:
    """Remove whole injected blocks: ours, a host's, or another memory tool's under our tags."""
    if "&lt;" not in text and not _PLAIN_START.search(text):
        return text
    kept, position, search_from = [], 0, 0
    unclosed: set[str] = set()
    while start := _BLOCK_START.search(text, search_from):
        closing = f"{start[1]}/{start[2]}{start[3]}"
        end = -1 if closing in unclosed else text.find(closing, start.end())
        if end < 0:
            unclosed.add(closing)
            search_from = start.end()
        else:
            kept.append(text[position : start.start()])
            position = search_from = end + len(closing)
    return ("".join(kept) + text[position:]).strip() if kept else text
