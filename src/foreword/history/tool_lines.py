"""A recorded tool call as one line for a person, such as `Grep retry in src`."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from foreword.text.cutting import cut, valid

MAX_BYTES = 200

# Long arguments are stored without their middle, so they are scanned and not parsed.
_ARGUMENT = re.compile(r'"([\w-]+)": ?\[?(?:"((?:[^"\\\n]|\\u\w{4}|\\[^u\n])*)|(-?\d+))')
# The hosts name their tools differently, but agree on the arguments. The most telling come first.
_SUBJECTS = ("command", "pattern", "query", "url", "description", "summary", "question", "prompt")
_PLACES = re.compile(r"(?:\w*_|file)?paths?", re.IGNORECASE)
_PATCHED = re.compile(r"^\*\*\* \w+ File: (.+)", re.MULTILINE)


def tool_line(text: str, detail: Mapping[str, Any], files: Sequence[str], folder: str = "") -> str:
    """`text` and `detail` are the message's. Paths inside `folder` are made relative."""
    name, _, given = text[: detail.get("output_at")].partition(": ")
    name = name.removeprefix("mcp__").replace("__", " ")
    if given.startswith("*** Begin Patch"):
        given = ", ".join(files or _PATCHED.findall(given))
    elif given.startswith(('{"', "{}")):
        given = ", ".join(files) or _gist(given, folder)
    if len(folder) > 1:
        given = re.sub(rf"(?<![\w/]){re.escape(folder)}/(?=[\w.])", "", given)
    return cut(" ".join(f"{name} {given}".split()), MAX_BYTES)


def _gist(given: str, folder: str) -> str:
    arguments: dict[str, str] = {}
    for key, string, number in _ARGUMENT.findall(given):
        if number or string not in ("", folder):
            arguments.setdefault(key, number or _unescaped(string))
    subject = next((arguments[key] for key in _SUBJECTS if key in arguments), "")
    place = next((value for key, value in arguments.items() if _PLACES.fullmatch(key)), "")
    if subject or place:
        return " in ".join(filter(None, (subject, place)))
    if len(arguments) == 1:
        return arguments.popitem()[1]
    return ", ".join(f"{key}: {value}" for key, value in arguments.items())


def _unescaped(string: str) -> str:
    try:
        return valid(json.loads(f'"{string}"', strict=False))
    except ValueError:
        return string
