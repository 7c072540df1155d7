"""Cutting a file into runs of lines that start where its definitions do."""

from itertools import pairwise

from foreword.code.analysis.definitions import Definition, Sort

MIN_LINES = 5
MAX_LINES = 40


def starts(lines: list[bytes], definitions: list[Definition]) -> list[int]:
    """The first line of each chunk. Every line is in exactly one."""
    edges = set()
    for definition in definitions:
        is_long = definition.last - definition.first >= MIN_LINES
        if definition.sort is not Sort.VALUE or is_long:
            edges.add(definition.first)
        if is_long:
            edges.add(definition.last + 1)
    end = len(lines) + 1
    kept = [1]
    for edge, following in pairwise([*sorted(edges - {end}), end]):
        is_gap = (
            following - edge < MIN_LINES and not b"".join(lines[edge - 1 : following - 1]).strip()
        )
        if not is_gap and (edge - kept[-1] >= MIN_LINES or following - edge >= 2 * MIN_LINES):
            kept.append(edge)
    return [s for first, stop in pairwise([*kept, end]) for s in _divided(lines, first, stop)]


def _divided(lines: list[bytes], first: int, stop: int) -> list[int]:
    """Pieces of about one size, which start after a blank line where one is near."""
    found = [first] if stop > first else []
    while (left := stop - first) > MAX_LINES:
        even = first + left // -(-left // MAX_LINES)
        near = range(even, even - 2 * MIN_LINES, -1)
        first = next((number for number in near if not lines[number - 2].strip()), even)
        found.append(first)
    return found
