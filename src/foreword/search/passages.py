"""Long text is searched in passages, so that sheer length wins no rank."""

MAX_CHARS = 800
MIN_CHARS = MAX_CHARS // 2
# A passage's key is its row's id, followed by this many bits for its position in the row.
POSITION_BITS = 12
MAX_PASSAGES = 1 << POSITION_BITS

_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each passage, cut at the largest break that leaves none too short."""
    found: list[tuple[int, int]] = []
    start = 0
    while len(text) - start > MAX_CHARS and len(found) < MAX_PASSAGES - 1:
        end = _break_in(text, start + MIN_CHARS, min(start + MAX_CHARS, len(text) - MIN_CHARS // 2))
        found.append((start, end))
        start = end
    return [*found, (start, len(text))]


def key_of(row_id: int, position: int = 0) -> int:
    return row_id << POSITION_BITS | position


def row_of(key: int) -> int:
    return key >> POSITION_BITS


def _break_in(text: str, low: int, high: int) -> int:
    for separator in _BREAKS:
        if (at := text.rfind(separator, low, high)) >= 0:
            return at + len(separator)
    return high
