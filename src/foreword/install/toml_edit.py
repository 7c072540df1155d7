"""Changing a TOML text to hold a new value, and keeping its comments and layout."""

import difflib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from foreword.hosts.common.fields import Json


def updated(text: str, old: Json, new: Json) -> str:
    """`old` is what the text holds."""
    newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    text = text.replace(newline, "\n")
    document = tomlkit.parse(text)
    new_tables = _update(document, old, new)
    text = _with_comments_of(text, tomlkit.dumps(document))
    # At the end. tomlkit could put one before other keys, or between a comment and its table.
    if new_tables:
        text = (text and text.removesuffix("\n") + "\n\n") + tomlkit.dumps(new_tables)
    return text.replace("\n", newline)


def _update(table: Any, old: Json, new: Json) -> Json:
    """Make every change but the adding of tables, and return those."""
    new_tables = {}
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(old.get(key), dict) and isinstance(value, dict):
            if inner := _update(table[key], old[key], value):
                new_tables[key] = inner
        elif key not in old and isinstance(value, dict) and not isinstance(table, InlineTable):
            new_tables[key] = value
        elif old.get(key) != value:
            table[key] = value
    return new_tables


def _with_comments_of(before: str, after: str) -> str:
    """tomlkit removes a table with the comments that follow it, which are about the next one."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    for change, start, end, first, last in matcher.get_opcodes():
        lines += new[first:last]
        if change != "equal":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
    return "".join(lines)
