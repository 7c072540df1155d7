"""Lay JSON values over settings one key at a time, so that a bad value costs only itself."""

import difflib
import json
import math
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import FieldInfo

S = TypeVar("S", bound=msgspec.Struct)


@cache
def fields_by_key(section: type[msgspec.Struct]) -> dict[str, FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(section)}


def apply(base: S, values: Mapping[str, Any], origin: str, problems: list[str]) -> S:
    """`base` with `values` on top. What cannot be used is described in `problems`."""
    fields = fields_by_key(type(base))
    changes = {}
    for key, value in values.items():
        where = f"{origin}{key}"
        if key not in fields:
            if not key.startswith(("$", "_", "//")):
                near = difflib.get_close_matches(key, fields, n=1)
                cure = f"did you mean {near[0]}?" if near else "remove it"
                problems.append(f"{where} is not a setting; {cure}")
        elif value is not None:
            field = fields[key]
            try:
                changes[field.name] = _convert(
                    field, getattr(base, field.name), value, where, problems
                )
            except (ValueError, TypeError, OverflowError, msgspec.ValidationError):
                problems.append(f"{where} must be {expected(field)}; it was ignored")
    return msgspec.structs.replace(base, **changes)


def expected(field: FieldInfo) -> str:
    if isinstance(field.default, msgspec.Struct):
        return "an object"
    kind, meta = get_args(field.type)
    if kind is int:
        return "a number from {} to {}".format(*meta.extra["range"])
    names: dict[object, str] = {bool: "true or false", str: "text", tuple[str, ...]: "a list"}
    return names.get(kind) or " or ".join(map(json.dumps, get_args(kind)))


def _convert(field: FieldInfo, current: Any, value: Any, where: str, problems: list[str]) -> Any:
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
        raise ValueError("no path or name holds a NUL")
    return converted


def _split_list(text: str) -> Any:
    """semble-hooks lets a list be JSON text or comma-separated text."""
    if text.lstrip().startswith("["):
        return json.loads(text)
    return [part.strip() for part in text.split(",") if part.strip()]
