"""Definitions found in the syntax tree, for the languages whose grammar we have."""

import re
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, cast

from foreword.code.analysis.definitions.spans import OPENING_BYTES, WRAPPER_LINES, Sort, Span

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# Error recovery is slow on some broken files. What was parsed in this time is still used.
MAX_PARSE_SECONDS = 1.0
PARSE_STEP_BYTES = 1024

PARSED = frozenset({
    "bash", "c", "cpp", "csharp", "dart", "elixir", "go", "haskell", "java", "javascript", "julia",
    "kotlin", "lua", "perl", "php", "ruby", "rust", "scala", "solidity", "starlark",
    "swift", "tsx", "typescript", "zig",
})  # fmt: skip


_SORTS = {
    Sort.FUNCTION: r"(singleton_)?method|function|(generator_)?function_(signature|item)"
    r"|((generator_)?function|method|constructor|subroutine|macro|modifier)"
    r"_(definition|declaration)(_statement)?|function_signature_item|preproc_function_def",
    Sort.TYPE: r"class|module|data_type|newtype|type_synomym|type_(spec|alias)|alias_declaration"
    r"|((abstract_)?class|struct|enum|union|trait|interface|object|record|protocol|contract|mixin"
    r"|annotation_type|type|type_?alias)_(definition|declaration|item|specifier)",
    Sort.SCOPE: r"impl_item|mod_item|namespace_(definition|declaration)|internal_module",
    Sort.VALUE: r"variable_(declarator|declaration)|assignment(_expression|_statement)?|bind"
    r"|(const|var)_spec|(const|static)_item|va[lr]_definition|property_declaration|preproc_def"
    r"|public_field_definition|pair",
}
_ELIXIR_SORTS = {
    **dict.fromkeys((b"def", b"defp", b"defmacro", b"defmacrop", b"defguard"), Sort.FUNCTION),
    **dict.fromkeys((b"defmodule", b"defprotocol"), Sort.TYPE),
    b"defimpl": Sort.SCOPE,
}
_WRAPPERS = (
    *("statement", "declaration", "definition", "signature"),
    *("module", "program", "file", "unit", "block"),
)
_THREAD = threading.local()
_NAME_FIELDS = ("name", "declarator", "left", "key", "pattern")
_QUALIFIED_NAME = re.compile(rb"[\w$\x80-\xff]+(?:(?:\.|::?|-|\\)[\w$\x80-\xff]+)*")
_CONTAINER_VALUE = re.compile(rb"=\s*(?:extern |packed )?(?:struct|enum|union|class)\b")
_FUNCTION_VALUE = re.compile(rb"\bfunction\b|=>")
_IMPORT_VALUE = re.compile(rb"= *(?:require|@import)\b")


def spans(source: bytes, language: str) -> list[Span] | None:
    """None without a grammar."""
    if not (grammar := language in PARSED and _grammar(language)):
        return None
    from tree_sitter import Parser

    found = []
    stack = [(Parser(grammar).parse(_reader(source)).root_node, False)]
    while stack:
        node, is_local = stack.pop()
        top, (bottom, column) = node.start_point[0] + 1, node.end_point
        last = max(top, bottom + (column > 0))
        name, sort = _elixir(node, source) if language == "elixir" else _named(node, source)
        if sort is not None and name and not (is_local and sort is Sort.VALUE):
            found.append((name, sort, top, last))
        is_opaque = sort in (Sort.FUNCTION, Sort.VALUE) and name
        if not is_opaque or last - top >= WRAPPER_LINES:
            is_local = is_local or bool(is_opaque)
            if last > top or _may_wrap_definition(node.type):
                stack += [(child, is_local) for child in reversed(node.named_children)]
    return found


@cache
def _grammar(language: str) -> "Language | None":
    import semble_grammars  # type: ignore[import-untyped]

    try:
        return cast("Language", semble_grammars.get_language(language))
    except (semble_grammars.GrammarLoadError, semble_grammars.UnsupportedPlatformError):
        return None


@cache
def _sort_of(node_type: str) -> Sort | None:
    return next((sort for sort, types in _SORTS.items() if re.fullmatch(types, node_type)), None)


def _reader(source: bytes) -> Callable[[int, object], bytearray | None]:
    """Feeds the parser until its time is up. It never frees what it is fed, so that is reused."""
    deadline = time.thread_time() + MAX_PARSE_SECONDS
    window: bytearray = vars(_THREAD).setdefault("window", bytearray(PARSE_STEP_BYTES))

    def read(offset: int, _: object) -> bytearray | None:
        if offset >= len(source) or time.thread_time() > deadline:
            return None
        window[:] = source[offset : offset + PARSE_STEP_BYTES].ljust(PARSE_STEP_BYTES)
        return window

    return read


@cache
def _may_wrap_definition(node_type: str) -> bool:
    """Other nodes of a single line are not looked into, which saves most of the walk."""
    return "import" not in node_type and node_type.endswith(_WRAPPERS)


def _named(node: "Node", source: bytes) -> tuple[bytes, Sort | None]:
    sort = _sort_of(node.type)
    if sort is None or node.parent is None:
        return b"", None
    if node.type.endswith("specifier") and node.child_by_field_name("body") is None:
        return b"", None  # C's `struct name` is also how a type is used
    end = min(node.end_byte, node.start_byte + OPENING_BYTES)
    opening = source[node.start_byte : end].partition(b"\n")[0]
    if sort is Sort.VALUE and _CONTAINER_VALUE.search(opening):
        sort = Sort.TYPE
    elif sort is Sort.VALUE and _FUNCTION_VALUE.search(opening):
        sort = Sort.FUNCTION
    elif node.type == "pair" or (sort is Sort.VALUE and _IMPORT_VALUE.search(opening)):
        return b"", None
    elif sort is Sort.TYPE and opening.startswith((b"extension ", b"public extension ")):
        sort = Sort.SCOPE
    named = node.child_by_field_name("type") if node.type == "impl_item" else _name_node(node)
    return _spelling(named, source), sort


def _name_node(node: "Node") -> "Node | None":
    for field in _NAME_FIELDS:
        if child := node.child_by_field_name(field):
            while child.type.endswith("declarator") and child.named_children:
                child = child.child_by_field_name("declarator") or child.named_children[0]
            return child
    endings = ("identifier", "variable_list", "variable_declaration", "signature", "type_head")
    return next((child for child in node.named_children if child.type.endswith(endings)), None)


def _elixir(node: "Node", source: bytes) -> tuple[bytes, Sort | None]:
    """Its grammar sees every definition as a call."""
    if node.type == "call" and node.named_child_count > 1:
        keyword, arguments, *_ = node.named_children
        return _spelling(arguments, source), _ELIXIR_SORTS.get(_spelling(keyword, source))
    return b"", None


def _spelling(node: "Node | None", source: bytes) -> bytes:
    match = node and _QUALIFIED_NAME.match(source, node.start_byte, node.end_byte)
    return match[0] if match else b""
