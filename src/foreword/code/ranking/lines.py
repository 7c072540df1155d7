"""Which lines of a file answer a question."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from foreword.code.analysis.definitions import Definition, Sort
from foreword.code.analysis.records import short_name
from foreword.code.ranking.corpus import Entry
from foreword.code.ranking.matches import Floats
from foreword.code.ranking.question import Mention

NAME_WEIGHT = 1.0
NEIGHBOUR_WEIGHT = 0.1
SYMBOL_WEIGHT = 0.8
MAX_NAMES = 20
# Imports and licences repeat a file's words, and answer nothing.
PREAMBLE_FACTOR = 0.6
MAX_COMMENT_LINES = 12


class Place(NamedTuple):
    first: int
    last: int
    owner: Definition | None  # the definition that these lines are, or are a part of


class Clues(NamedTuple):
    chunks: Floats  # how the prompt's words fit each
    names: Floats  # the same for each definition's name
    symbols: Floats  # for each definition, how surely the prompt names it
    mention: Mention | None  # a line that the prompt gives


def locate(entry: Entry, clues: Clues, max_lines: int) -> Place:
    """A whole definition where it fits in `max_lines`, else its best part."""
    starts = entry.outline.chunk_starts
    if (mention := clues.mention) and mention.line < starts[-1]:
        owner = _owner(entry, mention.line)
        named = [d for d in entry.definitions if short_name(d.name) == mention.function]
        # A trace may come from another version of the file, where only the name still holds.
        if named and owner not in named:
            return _fitted(entry, named[0].head, named[0].head, named[0], max_lines)
        return around(entry, mention.line, max_lines)

    scores = np.convolve(clues.chunks, [NEIGHBOUR_WEIGHT, 1, NEIGHBOUR_WEIGHT])[1:-1]
    scores /= scores.max() or 1
    opening = next((d.first for d in entry.definitions if d.sort is not Sort.VALUE), 1)
    scores[: bisect_right(starts, opening) - 1] *= PREAMBLE_FACTOR

    # A chunk gains from the best name that it defines.
    names = NAME_WEIGHT * clues.names + SYMBOL_WEIGHT * clues.symbols
    named_in: dict[int, Definition] = {}
    for number in np.argsort(-names, kind="stable")[: min(MAX_NAMES, np.count_nonzero(names))]:
        definition = entry.definitions[number]
        chunk = bisect_right(starts, definition.head) - 1
        if named_in.setdefault(chunk, definition) is definition:
            scores[chunk] += names[number]
    best = int(scores.argmax())
    first, last = starts[best], starts[best + 1] - 1
    return _fitted(
        entry, first, last, named_in.get(best) or _main_owner(entry, first, last), max_lines
    )


def around(entry: Entry, line: int, max_lines: int) -> Place:
    return _fitted(entry, line, line, _owner(entry, line), max_lines)


def signature(all_lines: list[str], definition: Definition) -> tuple[int, str]:
    """The line that has its name, which decorators may stand above."""
    name, opening = short_name(definition.name), range(definition.head, definition.last + 1)
    number = next((n for n in opening[:MAX_COMMENT_LINES] if name in all_lines[n - 1]), opening[0])
    return number, all_lines[number - 1]


def _owner(entry: Entry, line: int) -> Definition | None:
    return next((d for d in reversed(entry.definitions) if d.first <= line <= d.last), None)


def _main_owner(entry: Entry, first: int, last: int) -> Definition | None:
    """The innermost definition that has half of these lines, else the first that starts there."""
    near = [d for d in entry.definitions if d.first <= last and first <= d.last]
    large = [d for d in near if 2 * (min(d.last, last) - max(d.first, first) + 1) > last - first]
    return large[-1] if large else next((d for d in near if d.head >= first), None)


def _fitted(entry: Entry, first: int, last: int, owner: Definition | None, max_lines: int) -> Place:
    low, high = 1, entry.outline.chunk_starts[-1] - 1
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
