"""Memories and excerpts, as the lines of `<relevant-memories>`."""

import time

from foreword.context.turn import Item
from foreword.memory.records import Memory, fingerprint
from foreword.text.frames import one_line


def of_memory(
    memory: Memory, why: dict[str, float], score: float = 1, text: str = "", aside: str = ""
) -> Item:
    """`text` is the part to give of a long one. `aside` goes under it, on a line of its own."""
    summary = one_line(text or memory.text)
    line = f"- {date(memory.said_at)} ({memory.label}) {summary}"
    return Item(
        "rule" if memory.is_rule else "memory",
        key_of(memory, text),
        f"{line}\n  {aside}" if aside else line,
        score,
        memory.label,
        why=why,
        summary=summary,
    )


def key_of(memory: Memory, text: str = "") -> str:
    """A note that has become a rule is news."""
    return fingerprint(f"{memory.standing} {text or memory.text}")[:16]


def date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))
