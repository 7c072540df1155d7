"""Fitting a session's requests into a budget, in the user's own words.

A request's opening says what it is about, so every request gets its opening before any gets more.
"""

import re
from bisect import bisect_right

from foreword.text.cutting import ELLIPSIS, byte_size, cut
from foreword.text.frames import one_line
from foreword.text.word_lists import AROUND_COURTESY, ASSENT, COURTESY

OPENING_WORDS = 32
# No one request may take more than this, as with a pasted log or a script without spaces.
OPENING_BYTES = 600
LONGER_BYTES = range(100, 3001, 100)
LATEST_KEPT = 3
RECOGNISABLE_WORDS = 8
GAP_NOTE_BYTES = 90

_OPENING = re.compile(rf"(?:(?:[^\w ]* )*+[^ ]++ ?){{1,{OPENING_WORDS}}}")
_NON_WORD = re.compile(r"\W+")


def is_courtesy(text: str) -> bool:
    """Such as "thx, done for today"."""
    words = set(_plain(text[:100]).split())
    return bool(words & COURTESY) and not words - COURTESY - ASSENT - AROUND_COURTESY


def may_be_courtesy(text: str) -> bool:
    """It thanks or takes leave, and may ask for something too."""
    return "?" not in text and not COURTESY.isdisjoint(_plain(text[:100]).split())


def is_filler(text: str) -> bool:
    """A courtesy, or an assent such as "ok, go on": it asks for nothing by itself."""
    return len(text) < 80 and (ASSENT.issuperset(_plain(text).split()) or is_courtesy(text))


def quoted(requests: list[str], summary: str, enough: int, at_most: int) -> list[str]:
    """List items, oldest first. Openings may fill `at_most` bytes; more words only `enough`."""
    distinct = dict.fromkeys(one_line(text) for text in reversed(requests) if not is_filler(text))
    summary = _plain(summary)
    texts = [text for text in reversed(distinct) if not _stands_in(text, summary)]
    openings = [_opening(text) for text in texts]
    kept = _chosen(openings, summary, at_most)

    def lines(length: int) -> list[str]:
        return [
            f"- {cut(texts[at], length) if length > byte_size(openings[at]) else openings[at]}"
            for at in kept
        ]

    fitting = bisect_right(LONGER_BYTES, min(enough, at_most), key=lambda n: size(lines(n)))
    items = lines(LONGER_BYTES[fitting - 1] if fitting else 0)
    if kept and (missing := len(texts) - len(kept)):
        items.append(f"({missing} more did not fit; `foreword history search WORDS` finds them.)")
    return items


def size(lines: list[str]) -> int:
    return byte_size("".join(lines)) + len(lines)


def _opening(text: str) -> str:
    end = match.end() if (match := _OPENING.match(text)) else len(text)
    return cut(text if end >= len(text) else f"{text[:end]}{ELLIPSIS}", OPENING_BYTES)


def _chosen(openings: list[str], summary: str, room: int) -> list[int]:
    """The first request and the last few; then what the summary lacks, the most for the room."""
    costs = [byte_size(opening) + len("- \n") for opening in openings]
    if sum(costs) <= room:
        return list(range(len(openings)))

    def priority(at: int) -> tuple[int, int]:
        if at == 0 or at >= len(openings) - LATEST_KEPT:
            return 0, -at
        start = " ".join(_plain(openings[at]).split()[:RECOGNISABLE_WORDS])
        return 2 if start in summary else 1, costs[at]

    kept, room = [], room - GAP_NOTE_BYTES
    for at in sorted(range(len(openings)), key=priority):
        if costs[at] <= room:
            kept.append(at)
            room -= costs[at]
    return sorted(kept)


def _stands_in(text: str, summary: str) -> bool:
    """A few words may stand in a summary by chance, or with another meaning."""
    if not summary or len(text) > len(summary):
        return False
    plain = _plain(text)
    return len(plain.split()) >= RECOGNISABLE_WORDS and plain in summary


def _plain(text: str) -> str:
    return _NON_WORD.sub(" ", text).strip().lower()
