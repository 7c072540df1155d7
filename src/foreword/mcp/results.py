"""A tool's result: JSON of bounded size, in which stored text cannot close a host's frame."""

import json
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from foreword.errors import ForewordError
from foreword.text.cutting import byte_size, cut, valid
from foreword.text.frames import defuse

# Claude Code takes 25,000 tokens from a tool, and JSON full of ids has about two bytes a token.
MAX_RESULT_BYTES = 48_000
# Tried in turn, as (bytes of a string, length of a list or object), until the result fits.
_CAPS = [(size, 1000) for size in (40_000, 8000, 2000, 500, 160)] + [(160, n) for n in (50, 20, 5)]


def register(
    server: MCPServer, annotations: ToolAnnotations, max_bytes: int = MAX_RESULT_BYTES
) -> Callable[[Callable[..., Mapping[str, Any]]], None]:
    """A decorator that makes a function a tool, whose value or `ForewordError` is the result.

    The function's docstring is what the model reads, in every session, so keep it to one line.
    """

    def add(function: Callable[..., Mapping[str, Any]]) -> None:
        @wraps(function)
        def tool(**arguments: Any) -> CallToolResult:
            try:
                return result(function(**arguments), max_bytes)
            except ForewordError as error:
                return _error(str(error))

        server.add_tool(tool, annotations=annotations, structured_output=False)

    return add


def result(value: Mapping[str, Any], max_bytes: int = MAX_RESULT_BYTES) -> CallToolResult:
    for string_bytes, length in [(max_bytes, max_bytes), *_CAPS]:
        losses: list[object] = []
        fitted = _fitted(value, string_bytes, length, losses)
        if losses:
            fitted["truncated"] = True
            if "pagination" in value and len(value["results"]) > length:
                fitted["pagination"] |= {"limit": length, "has_more": True}  # or paging would skip
        text = json.dumps(fitted, ensure_ascii=False, separators=(",", ":"))
        if byte_size(text) <= max_bytes:
            return CallToolResult(content=[TextContent(text=text)], structured_content=fitted)
    return _error("the result is too large; ask for fewer results")


def _error(message: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=defuse(valid(message)))], is_error=True)


def _fitted(value: Any, string_bytes: int, length: int, losses: list[object]) -> Any:
    if isinstance(value, str):
        if (kept := cut(value, string_bytes)) != value:
            losses.append(value)
        return defuse(kept)
    if not isinstance(value, dict | list):
        return value
    if len(value) > length:
        losses.append(value)
    if isinstance(value, list):
        return [_fitted(item, string_bytes, length, losses) for item in value[:length]]
    pairs = list(value.items())[:length]
    return {defuse(key): _fitted(item, string_bytes, length, losses) for key, item in pairs}
