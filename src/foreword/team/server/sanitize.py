"""Making a request's text safe for everything behind it, on either database."""

import json
from typing import Any

from foreword.team.server.schemas import Refused
from foreword.text.cutting import valid

MAX_BODY_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 32
REPLACEMENT = "\ufffd"


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and UTF-8 no lone surrogate."""
    return valid(text).replace("\0", REPLACEMENT)


def cleaned_json(body: bytes) -> bytes:
    """The same JSON with every string `storable`. Raises ValueError for what is not JSON."""
    try:
        value = _cleaned(json.loads(body.decode("utf-8-sig", "replace")), MAX_DEPTH)
    except RecursionError:
        raise _too_deep() from None
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode()


def _cleaned(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return storable(value)
    if not isinstance(value, dict | list):
        return value
    if not depth:
        raise _too_deep()
    if isinstance(value, list):
        return [_cleaned(item, depth - 1) for item in value]
    return {storable(key): _cleaned(item, depth - 1) for key, item in value.items()}


def _too_deep() -> Refused:
    return Refused(422, f"The body is nested more than {MAX_DEPTH} levels deep")
