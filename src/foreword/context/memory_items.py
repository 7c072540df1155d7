"""Memories and excerpts, as the lines of `<relevant-memories>`."""

import re

from foreword.context.turn import Item, Quote
from foreword.history import times
from foreword.memory.recall.fitted import Verdict
from foreword.memory.recall.remarks import Remark
from foreword.memory.records import Memory, fingerprint
from foreword.text.cutting import ELLIPSIS
from foreword.text.frames import one_line

_UUID_REST = re.compile(r"(?<=^[0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


def of_memory(memory: Memory, verdict: Verdict, text: str = "", aside: Quote | str = "") -> Item:
    """`text` shortens a long one. `aside` goes under it, on a line of its own."""
    summary = one_line(text or memory.text)
    line = f"- {times.day(memory.said_at)} ({memory.label}) {summary}"
    quote = Quote(aside) if isinstance(aside, str) else aside
    return Item(
        "rule" if memory.is_rule else "memory",
        key_of(summary, memory.is_rule),
        f"{line}\n  {quote.text}" if quote.text else line,
        verdict.score,
        memory.label,
        why=verdict.why,
        summary=summary,
        revision=memory.revision,
        chars=_place_of(text, memory.text),
        quote=quote if quote.text else None,
    )


def of_quote(
    label: str,
    speaker: str,
    said_at: float,
    text: str,
    verdict: Verdict,
    message_id: int | None = None,
) -> Item:
    """Reference that is not stored as a memory here: an excerpt, or a teammate's memory."""
    label, text = one_line(label), one_line(text)
    return Item(
        "memory",
        key_of(text, False),
        f"- {times.day(said_at)} ({', '.join(filter(None, (label, speaker)))}) {text}",
        verdict.score,
        label,
        why=verdict.why,
        is_excerpt=bool(speaker),
        # A teammate's memory is not kept: forgetting it on the server could not erase the copy.
        quote=Quote(text, message_id) if message_id else None,
    )


def aside_of(remark: Remark | None) -> Quote:
    if remark is None:
        return Quote("")
    text = (
        f"For reference, the user said later ({times.day(remark.time)});"
        f' weigh whether it takes the rule back: "{one_line(remark.text)}"'
    )
    return Quote(text, remark.message_id)


def session_label(name: str) -> str:
    return f"session {_UUID_REST.sub('', name)[:60]}"


def key_of(text: str, is_rule: bool) -> str:
    """A note that has become a rule is news."""
    return fingerprint(f"rule: {text}" if is_rule else text)[:16]


def _place_of(shortened: str, whole: str) -> tuple[int, int] | None:
    if shortened in ("", whole):
        return None
    passage = shortened.removeprefix(ELLIPSIS).removesuffix(ELLIPSIS)
    start = max(whole.find(passage), 0)
    return start, start + len(passage)
