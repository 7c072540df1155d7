"""Long text is searched in passages, so that sheer length wins no rank."""

MAX_CHARS = 800
MIN_CHARS = MAX_CHARS // 2
# A passage's key is its row's id, followed by this many bits for its place in the row.
PART_BITS = 12
MAX_PARTS = 1 << PART_BITS

_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each passage, cut at the largest break that leaves none too short."""
    found: list[tuple[int, int]] = []
    start = 0
    while len(text) - start > MAX_CHARS and len(found) < MAX_PARTS - 1:
        end = _break_in(text, start + MIN_CHARS, min(start + MAX_CHARS, len(text) - MIN_CHARS // 2))
        found.append((start, end))
        start = end
    return [*found, (start, len(text))]


def key_of(row_id: int, part: int = 0) -> int:
    return row_id << PART_BITS | part


def row_of(key: int) -> int:
    return key >> PART_BITS


def part_of(key: int) -> int:
    return key & (MAX_PARTS - 1)


def _break_in(text: str, low: int, high: int) -> int:
    for mark in _BREAKS:
        if (at := text.rfind(mark, low, high)) >= 0:
            return at + len(mark)
    return high
