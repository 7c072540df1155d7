"""Which lines of a file answer a prompt."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from foreword.code.analysis.definitions import Definition, Sort
from foreword.code.analysis.records import short_name
from foreword.code.ranking.prompt import Mention
from foreword.code.ranking.reader import IndexedFile
from foreword.code.ranking.signals import TINY, Floats
from foreword.text.redaction import MARK
from foreword.text.redaction.blocks import private_keys

NEIGHBOUR_WEIGHT = 0.1
MAX_NAMES = 20
# Imports and licences repeat a file's words, and answer nothing.
PREAMBLE_FACTOR = 0.6
MIN_PREAMBLE_FIT = 0.2  # below it, any definition is a better place
MAX_COMMENT_LINES = 12
MIN_LINES = 3


class Place(NamedTuple):
    first: int
    last: int
    owner: Definition | None  # the definition that these lines are, or are a part of


class Excerpt(NamedTuple):
    lines: tuple[int, int]
    text: str


def locate(
    file: IndexedFile, chunks: Floats, names: Floats, mention: Mention | None, max_lines: int
) -> Place:
    """A whole definition where it fits in `max_lines`, else its best part.

    `chunks` and `names` say how well the prompt fits each chunk and each definition's name.
    """
    starts = file.outline.chunk_starts
    if mention and mention.line < starts[-1]:
        owner = _owner(file, mention.line)
        named = [d for d in file.definitions if short_name(d.name) == mention.function]
        # A trace may come from another version of the file, where only the name still holds.
        if named and owner not in named:
            return _fitted(file, named[0].head, named[0].head, named[0], max_lines)
        return around(file, mention.line, max_lines)

    scores = np.convolve(chunks, [NEIGHBOUR_WEIGHT, 1, NEIGHBOUR_WEIGHT])[1:-1]
    scores /= scores.max() or 1
    opening = next((d.first for d in file.definitions if d.sort is not Sort.VALUE), 1)
    preamble = slice(bisect_right(starts, opening) - 1)
    is_coincidence = chunks[preamble] < MIN_PREAMBLE_FIT
    scores[preamble] = np.where(is_coincidence, -TINY, PREAMBLE_FACTOR * scores[preamble])

    # A chunk gains from the best name that it defines.
    named_in: dict[int, Definition] = {}
    for number in np.argsort(-names, kind="stable")[: min(MAX_NAMES, np.count_nonzero(names))]:
        definition = file.definitions[number]
        chunk = bisect_right(starts, definition.head) - 1
        if named_in.setdefault(chunk, definition) is definition:
            scores[chunk] += names[number]
    best = int(scores.argmax())
    first, last = starts[best], starts[best + 1] - 1
    return _fitted(
        file, first, last, named_in.get(best) or _main_owner(file, first, last), max_lines
    )


def around(file: IndexedFile, line: int, max_lines: int) -> Place:
    return _fitted(file, line, line, _owner(file, line), max_lines)


def top(file: IndexedFile, max_lines: int) -> Place:
    return Place(1, min(max_lines, file.outline.chunk_starts[-1] - 1), None)


def excerpt(text: str, place: Place) -> Excerpt:
    """The lines of a place less blank ones at its ends, and with some context if they are few."""
    first, last, _ = place
    all_lines = _without_keys(text).removesuffix("\n").split("\n", last + MIN_LINES)
    while first < last and not all_lines[first - 1].strip():
        first += 1
    while first < last and not all_lines[last - 1].strip():
        last -= 1
    if last - first + 1 < MIN_LINES:
        last = min(first + MIN_LINES - 1, len(all_lines))
        first = max(last - MIN_LINES + 1, 1)
    return Excerpt((first, last), "\n".join(all_lines[first - 1 : last]))


def _without_keys(text: str) -> str:
    """Redaction could not tell a few lines from the middle of a private key. No line moves."""
    if "PRIVATE KEY" not in text:
        return text
    data = text.encode(errors="replace")
    for start, end in sorted(private_keys(data), reverse=True):
        data = data[:start] + MARK.encode() + b"\n" * data.count(b"\n", start, end) + data[end:]
    return data.decode(errors="replace")


def _owner(file: IndexedFile, line: int) -> Definition | None:
    return next((d for d in reversed(file.definitions) if d.first <= line <= d.last), None)


def _main_owner(file: IndexedFile, first: int, last: int) -> Definition | None:
    """The innermost definition that has half of these lines, else the first that starts there."""
    near = [d for d in file.definitions if d.first <= last and first <= d.last]
    large = [d for d in near if 2 * (min(d.last, last) - max(d.first, first) + 1) > last - first]
    return large[-1] if large else next((d for d in near if d.head >= first), None)


def _fitted(
    file: IndexedFile, first: int, last: int, owner: Definition | None, max_lines: int
) -> Place:
    low, high = 1, file.outline.chunk_starts[-1] - 1
    if owner:
        top = (
            owner.first
            if owner.head - owner.first <= min(MAX_COMMENT_LINES, max_lines // 2)
            else owner.head
        )
        if max(last, owner.last) - min(first, top) < max_lines:
            return Place(min(first, top), max(last, owner.last), owner)
        if owner.last - top < max_lines:
            return Place(top, owner.last, owner)
        low, high = top if top <= last else first, max(last, owner.last)
        if last - low < max_lines or first <= owner.head <= last:
            return Place(low, low + max_lines - 1, owner)
    elif high > max_lines and last > first:
        return Place(first, min(last, first + max_lines - 1), None)
    first = max(low, min(first - max(0, max_lines - (last - first + 1)) // 2, high - max_lines + 1))
    return Place(first, min(high, first + max_lines - 1), owner)
