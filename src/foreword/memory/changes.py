"""A memory's history, in sentences."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from foreword.history import times
from foreword.text.cutting import cut
from foreword.text.frames import one_line

LABEL = re.compile(r"\bm-[0-9a-f]{4,32}\b")
MAX_QUOTE_BYTES = 200

_OPENINGS = {
    "ADD": "Saved",
    "UPDATE": "Edited",
    "DELETE": "Forgotten",
    "SUPERSEDE": "Replaced {}",
    "RESTORE": "Restored ({})",
}
# `store.change` notes a change of columns as "name=value, name=value".
_COLUMNS = {
    "pinned=True": "pinned",
    "pinned=False": "unpinned",
    "standing=rule": "made a rule",
    "standing=note": "made a note",
    "origin=user": "saved by hand",
    "review_status=None": "marked unreviewed",
    "expires_at=None": "expiry removed",
    "metadata": "metadata changed",
}


def sentence(event: Mapping[str, Any], texts: Mapping[object, str]) -> str:
    """`texts` has the text of each memory that the event's note may name by its id."""

    def quoted(label: re.Match[str]) -> str:
        if (text := texts.get(label[0])) is None:
            return "a memory that is now forgotten"
        return f'"{cut(one_line(text), MAX_QUOTE_BYTES)}"'

    note = LABEL.sub(quoted, ", ".join(map(_phrase, event["note"].split(", "))))
    words = _OPENINGS.get(event["event"], "{}").format(note) or "Changed"
    return words[0].upper() + words[1:]


def _phrase(note: str) -> str:
    name, is_column, value = note.partition("=")
    if note in _COLUMNS or not is_column:
        return _COLUMNS.get(note, note)
    if name == "review_status":
        return f"marked {value}"
    if name == "expires_at":
        with suppress(ValueError, OverflowError, OSError):  # an export can hold any note
            return f"set to expire on {times.day(float(value))}"
    return f"{name.replace('_', ' ')} changed"
