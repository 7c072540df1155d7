"""The lines of a restored block, each within its size."""

from foreword.history.restore.failures import Failure
from foreword.history.restore.quoting import size
from foreword.history.restore.recap import Call
from foreword.text.cutting import byte_size, cut
from foreword.text.frames import one_line

LINE_BYTES = 240
LIST_BYTES = 500
OUTPUT_CHARS = 360
MAX_COMMAND_BYTES = 120


def labelled(label: str, text: str, max_bytes: int = LINE_BYTES) -> list[str]:
    return [f"{label}: {cut(one_line(text[: 4 * max_bytes]), max_bytes)}"] if text else []


def listed(label: str, items: list[str], separator: str, max_bytes: int = LIST_BYTES) -> list[str]:
    """Half a path is of no use, so items go whole."""
    while byte_size(separator.join(items)) > max_bytes:
        items = items[:-1]
    return labelled(label, separator.join(items), max_bytes)


def fitted(lines: list[str], room: int) -> list[str]:
    """As many whole lines as fit, but never a heading alone."""
    kept = list(lines)
    while kept and size(kept) > room:
        kept.pop()
    return [] if len(kept) == 1 < len(lines) else kept


def both_ends(text: str, max_chars: int) -> str:
    """A report says how things ended at its start, and why, or what is left, at its end."""
    text, half = one_line(text), max_chars // 2
    return text if len(text) <= max_chars else f"{text[:half]} … {text[-half:]}"


def failure(found: Failure | None) -> list[str]:
    if found is None:
        return []
    if later := found.passed_in_part:
        return [
            f"Failed earlier: {_named(found.call)}. A related run later passed: {_named(later)}"
        ]
    output = both_ends(found.call.output, OUTPUT_CHARS)
    return [f"The latest failure: {_named(found.call)} → {output}"]


def _named(call: Call) -> str:
    return one_line(f"{call.name} {cut(call.input, MAX_COMMAND_BYTES)}")
