"""Which lines of a file answer a question."""

from typing import NamedTuple

import numpy as np

from foreword.code.analysis.definitions import Definition, Sort
from foreword.code.analysis.records import short_name
from foreword.code.ranking.corpus import Entry
from foreword.code.ranking.naming import Naming
from foreword.code.ranking.wording import Wording

NAME_WEIGHT = 0.5
NEIGHBOUR_WEIGHT = 0.1
SURE_SYMBOL = 0.3
SYMBOL_BONUS = 0.5
# Imports and licences repeat a file's words, and answer nothing.
PREAMBLE_FACTOR = 0.6
MAX_COMMENT_LINES = 12


class Place(NamedTuple):
    first: int
    last: int
    owner: Definition | None  # the definition that these lines are, or are a part of


def locate(entry: Entry, wording: Wording, naming: Naming, max_lines: int) -> Place:
    """A whole definition where it fits in `max_lines`, else its best part."""
    starts = entry.outline.chunk_starts
    if (mention := naming.places.get(entry.path)) and mention.line < starts[-1]:
        owner = _owner(entry, mention.line)
        named = [d for d in entry.definitions if short_name(d.name) == mention.function]
        # A trace may come from another version of the file, where only the name still holds.
        if named and owner not in named:
            return _fitted(entry, named[0].head, named[0].head, named[0], max_lines)
        return _fitted(entry, mention.line, mention.line, owner, max_lines)

    matches = wording.matches([entry])
    scores = wording.chunk_scores(matches) + NAME_WEIGHT * wording.name_scores(matches)
    scores = np.convolve(scores, [NEIGHBOUR_WEIGHT, 1, NEIGHBOUR_WEIGHT])[1:-1]
    scores /= scores.max() or 1
    opening = next((d.first for d in entry.definitions if d.sort is not Sort.VALUE), 1)
    scores[: np.searchsorted(starts, opening, "right") - 1] *= PREAMBLE_FACTOR
    named_in: dict[int, Definition] = {}
    for definition in entry.definitions if naming.symbols else ():
        sureness = naming.symbols.get(short_name(definition.name), 0)
        if sureness >= SURE_SYMBOL and definition.sort is not Sort.SCOPE:
            chunk = int(np.searchsorted(starts, definition.head, "right")) - 1
            if named_in.setdefault(chunk, definition) is definition:
                scores[chunk] += SYMBOL_BONUS * sureness
    best = int(scores.argmax())
    first, last = starts[best], starts[best + 1] - 1
    owner = named_in.get(best) or _main_owner(entry, first, last)
    return _fitted(entry, first, last, owner, max_lines)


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
        top = owner.first if owner.head - owner.first <= MAX_COMMENT_LINES else owner.head
        if max(last, owner.last) - min(first, top) < max_lines:
            return Place(min(first, top), max(last, owner.last), owner)
        if owner.last - top < max_lines:
            return Place(top, owner.last, owner)
        low, high = min(first, top), max(last, owner.last)
        if last - low < max_lines:
            return Place(low, low + max_lines - 1, owner)
    elif high > max_lines and last > first:
        return Place(first, min(last, first + max_lines - 1), None)
    first = max(low, min(first - max(0, max_lines - (last - first + 1)) // 2, high - max_lines + 1))
    return Place(first, min(high, first + max_lines - 1), owner)
