"""Lay JSON values over settings one key at a time. A bad value never leaves a protection off."""

import difflib
import json
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import FieldInfo, replace

from foreword.settings.schema import DaemonSettings, Llm, Remote
from foreword.text.redaction import pattern_problem

S = TypeVar("S", bound=msgspec.Struct)

HELD_BACK = "nothing is recorded or sent until you fix it"

# Without these, what the user meant to keep out would be stored.
_PRIVATE = {"enabled", "recording", "redactPatterns", "projects"}
_LIMITS_ON_CODE = {"blockedPaths", "excludePatterns"}
_OFF = {"provider": "none", "retentionDays": 0}
_JSON_LIST = re.compile(r'\s*\[\s*["\]]')
# A comma between brackets, as in `[0-9]{6,8}`, separates nothing.
_LIST_ITEM = re.compile(r"(?:\\.|\[[^\]]*\]?|\{[^}]*\}?|\([^)]*\)?|[^,])+")


class Problems(list[str]):
    """What is wrong with the settings, in words for the user."""

    stops_recording = False
    stops_learning = False  # the defaults would send text to a model that the user did not mean

    def stop_recording(self, problem: str) -> None:
        self.stops_recording = self.stops_learning = True
        self.append(f"{problem}; {HELD_BACK}")


@cache
def fields_by_key(section: type[msgspec.Struct]) -> dict[str, FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(section)}


def apply(base: S, values: Mapping[str, Any], origin: str, problems: Problems) -> S:
    """`base` with `values` on top. A misspelt key counts as a bad value of the key it is like."""
    fields = fields_by_key(type(base))
    unusable: list[tuple[str, str]] = []
    for key, value in values.items():
        where = f"{origin}{key}"
        if field := fields.get(key):
            try:
                new = _convert(field, getattr(base, field.name), value, where, problems)
                base = replace(base, **{field.name: new})
            except (ValueError, TypeError, OverflowError, msgspec.ValidationError):
                unusable.append((key, f"{where} must be {expected(field)}"))
        elif key in fields_by_key(DaemonSettings):
            problems.append(f"{where} was ignored: set it at the top of your own config.json")
        elif not is_comment(key):
            meant = _nearest(key, [*fields, *fields_by_key(DaemonSettings), "projects"])
            cure = f"did you mean {meant}?" if meant not in ("", key) else "remove it"
            is_harmless = value is True or (meant in values and meant != key)
            unusable.append(("" if is_harmless else meant, f"{where} is not a setting; {cure}"))
    for key, problem in unusable:
        base = _fail_closed(base, key, problem, problems)
    return base


def is_comment(key: str) -> bool:
    return key.startswith(("$", "_", "//"))


def expected(field: FieldInfo) -> str:
    if isinstance(field.default, msgspec.Struct):
        return "an object"
    kind, meta = get_args(field.type)
    if kind is int:
        return "a number from {} to {}".format(*meta.extra["range"])
    names: dict[object, str] = {bool: "true or false", str: "text", tuple[str, ...]: "a list"}
    return names.get(kind) or " or ".join(map(json.dumps, get_args(kind)))


def off(key: str, value: Any) -> Any:
    """A switch, or a section's switches, turned off. Any other value stays."""
    if isinstance(value, msgspec.Struct):
        fields = fields_by_key(type(value)).items()
        return replace(value, **{f.name: off(k, getattr(value, f.name)) for k, f in fields})
    return False if isinstance(value, bool) else _OFF.get(key, value)


def _fail_closed(base: S, key: str, problem: str, problems: Problems) -> S:
    fields = fields_by_key(type(base))
    closed = base
    if isinstance(base, Llm | Remote):  # a default in its place could send to another server
        closed = off("", base)
    elif key in _LIMITS_ON_CODE:
        closed = replace(base, code_recall=False)
    elif field := fields.get(key):
        closed = replace(base, **{field.name: off(key, getattr(base, field.name))})
    if isinstance(base, Llm) or key == "llm":
        problems.stops_learning = True
    if key in _PRIVATE and "recording" in fields:
        problems.stop_recording(problem)
    else:
        changed = [k for k, f in fields.items() if getattr(closed, f.name) != getattr(base, f.name)]
        problems.append(f"{problem} ({changed[0]} is off until you fix it)" if changed else problem)
    return closed


def _nearest(key: str, keys: list[str]) -> str:
    by_lower = {known.lower(): known for known in keys}
    near = difflib.get_close_matches(key.lower(), by_lower, n=1)
    return by_lower[near[0]] if near else ""


def _convert(field: FieldInfo, current: Any, value: Any, where: str, problems: Problems) -> Any:
    if value is None and not isinstance(current, bool):
        return current
    if isinstance(current, msgspec.Struct):
        return apply(current, msgspec.convert(value, dict[str, Any]), f"{where}.", problems)
    kind, meta = get_args(field.type)
    if kind is int:
        low, high = meta.extra["range"]
        number = math.floor(msgspec.convert(value, float, strict=False))
        clamped = min(max(number, low), high)
        if clamped != number:
            problems.append(f"{where} must be {expected(field)}; {clamped} is used")
        return clamped
    if isinstance(current, tuple) and isinstance(value, str):
        value = _split_list(value)
    converted = msgspec.convert(value, kind, strict=False)
    if not isinstance(converted, bool) and "\0" in "".join(converted):
        raise ValueError("a path or a name cannot contain a NUL")
    if field.name == "redact_patterns":
        return _with_patterns(current, converted, where, problems)
    return converted


def _with_patterns(
    current: tuple[str, ...], new: tuple[str, ...], where: str, problems: Problems
) -> tuple[str, ...]:
    """A project's patterns add to the user's."""
    usable = list(current)
    for number, pattern in enumerate(new, start=1):
        if cause := pattern_problem(pattern):
            problems.stop_recording(
                f"{where} must be in RE2 syntax, and entry {number} is not ({cause})"
            )
        else:
            usable.append(pattern)
    return tuple(dict.fromkeys(usable))


def _split_list(text: str) -> Any:
    """semble-hooks lets a list be JSON text or comma-separated text."""
    if _JSON_LIST.match(text):
        return json.loads(text)
    return [item.strip() for item in _LIST_ITEM.findall(text) if item.strip()]
