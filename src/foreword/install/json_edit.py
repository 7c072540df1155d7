"""Changing a JSON text to hold a new value, and leaving every other byte as it was.

Libraries validate and read the text. This module only finds where each value lies.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import json5

from foreword.hosts.common.jsonc import COMMENT, STRING

_TOKEN = re.compile(
    rf"{COMMENT}|({STRING}|'[^'\\]*(?:\\.[^'\\]*)*'|[{{}}\[\],:]|[^\s\ufeff{{}}\[\],:/]+)",
    re.DOTALL,
)
_INDENT = re.compile(r"""^([ \t]+)["'\w]""", re.MULTILINE)
_REST_OF_LINE = re.compile(r"(?:[ \t]*/\*(?:(?!\*/).)*\*/)*[ \t]*(?://[^\r\n]*)?(?=\r?\n)")


@dataclass
class _Node:
    key: str  # as written; empty for the root and in an array
    start: int  # of the key, where there is one
    value_start: int
    end: int
    comma: int | None = None
    children: list["_Node"] = field(default_factory=list)


def updated(text: str, old: Any, new: Any) -> str:
    """`old` is what the text holds."""
    for path, action, value in _differences((), old, new):
        tokens = (match for match in _TOKEN.finditer(text) if match[1])
        parent = _parse(next(tokens), tokens)
        for step in path[:-1]:
            parent = _child(parent, step)
        if action == "add":
            text = _add(text, parent, path[-1], value)
        elif action == "remove":
            text = _remove(text, parent, _child(parent, path[-1]))
        else:
            node = _child(parent, path[-1])
            written = _written(text, value, _own_line_indent(text, node.start))
            text = text[: node.value_start] + written + text[node.end :]
    return text


Steps = tuple[str | int, ...]


def _differences(path: Steps, old: Any, new: Any) -> Iterator[tuple[Steps, str, Any]]:
    """Each applies to the text that the ones before it leave."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (((*path, key), "remove", None) for key in old if key not in new)
        for key, value in new.items():
            if key in old:
                yield from _differences((*path, key), old[key], value)
            else:
                yield (*path, key), "add", value
    elif isinstance(old, list) and isinstance(new, list):
        old, at = list(old), 0
        while at < len(old):
            is_extra = len(old) > len(new) and old[at : at + 1] != new[at : at + 1]
            if is_extra or (old[at] not in new and new[at] in old[at:]):
                yield (*path, at), "remove", old.pop(at)
            else:
                yield from _differences((*path, at), old[at], new[at])
                at += 1
        yield from (((*path, index), "add", new[index]) for index in range(at, len(new)))
    else:
        yield path, "replace", new


def _parse(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node("", first.start(), first.start(), first.end())
    if first[0] in ("{", "["):
        while (token := next(tokens))[0] not in ("}", "]"):
            if token[0] == ",":
                node.children[-1].comma = token.start()
            elif first[0] == "[":
                node.children.append(_parse(token, tokens))
            else:
                next(tokens)  # the colon
                node.children.append(child := _parse(next(tokens), tokens))
                child.key, child.start = token[0], token.start()
        node.end = token.end()
    return node


def _child(parent: _Node, step: str | int) -> _Node:
    if isinstance(step, int):
        return parent.children[step]
    # Of two members with one name, readers take the last.
    return next(child for child in reversed(parent.children) if _name(child.key) == step)


def _name(key: str) -> str:
    return next(iter(json5.loads(f"{{{key}:0}}"))) if "\\" in key else key.strip("\"'")


def _add(text: str, parent: _Node, step: str | int, value: Any) -> str:
    label = f"{json.dumps(step, ensure_ascii=False)}: " if isinstance(step, str) else ""
    if not parent.children:
        line = text[text.rfind("\n", 0, parent.start) + 1 : parent.start]
        outer = line[: len(line) - len(line.lstrip())]
        inner = outer + _indent_unit(text)
        head, newline = text[: parent.end - 1].rstrip(), _newline(text)
        member = label + _written(text, value, inner)
        return f"{head}{newline}{inner}{member}{newline}{outer}{text[parent.end - 1 :]}"
    last = parent.children[-1]
    indent = _own_line_indent(text, last.start)
    member = label + _written(text, value, indent)
    after = last.end if last.comma is None else last.comma + 1
    comma_before, comma_after = (",", "") if last.comma is None else ("", ",")
    rest = _REST_OF_LINE.match(text, after) if indent is not None else None
    at = rest.end() if rest else after  # a comment at the end of a line stays with that line
    gap = " " if indent is None else _newline(text) + indent
    return text[:after] + comma_before + text[after:at] + gap + member + comma_after + text[at:]


def _remove(text: str, parent: _Node, node: _Node) -> str:
    start = len(text[: node.start].rstrip())
    before = text[text.rfind("\n", 0, start) + 1 : start]
    if "//" in before and not _REST_OF_LINE.match(text, (node.comma or node.end - 1) + 1):
        start = node.start  # what follows must not join a comment
    if node.comma is not None:
        return text[:start] + text[node.end : node.comma] + text[node.comma + 1 :]
    if len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        return text[:comma] + text[comma + 1 : start] + text[node.end :]
    is_bare = start == parent.value_start + 1 and not text[node.end : parent.end - 1].strip()
    return text[:start] + text[parent.end - 1 if is_bare else node.end :]


def _written(text: str, value: Any, indent: str | None) -> str:
    """Over several lines, or on one where its neighbours share a line."""
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    lines = json.dumps(value, ensure_ascii=False, indent=_indent_unit(text))
    return lines.replace("\n", _newline(text) + indent)


def _own_line_indent(text: str, position: int) -> str | None:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return None if line.strip() else line


def _indent_unit(text: str) -> str:
    first = _INDENT.search(text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
