"""The definitions in a syntax tree, whatever its grammar."""

import re
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from foreword.code.syntax.spans import OPENING_BYTES, WRAPPER_LINES, Sort, Span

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
_LEAF = re.compile(r"import|^use_|comment|string|token_tree|initializer_list|parameter")
_NAME_FIELDS = ("name", "declarator", "left", "key", "pattern")
_QUALIFIED_NAME = re.compile(rb"[\w$\x80-\xff]+(?:(?:\.|::?|-|\\)[\w$\x80-\xff]+)*")
_CONTAINER_VALUE = re.compile(rb"=\s*(?:extern |packed )?(?:struct|enum|union|class)\b")
_FUNCTION_VALUE = re.compile(rb"""(?<!["'])\bfunction\b|=>""")
_IMPORT_VALUE = re.compile(rb"= *(?:require|@import)\b")


class _Kind(NamedTuple):
    """What a node's type says."""

    sort: Sort | None
    may_wrap_definition: bool  # other nodes of a single line are not looked into
    is_leaf: bool  # never looked into


def spans(root: Node, source: bytes, language: str) -> list[Span]:
    found: list[Span] = []
    is_elixir = language == "elixir"
    stack = [(iter(root.named_children), False)]
    while stack:
        siblings, is_local = stack[-1]
        for node in siblings:
            sort, may_wrap_definition, is_leaf = _kind(node.type)
            if is_leaf:
                continue
            name, is_opaque = b"", False
            if is_elixir:
                name, sort = _elixir(node, source)
            elif sort is not None:
                name, sort = _named(node, sort, source)
            if sort is not None and name:
                top, (bottom, column) = node.start_point[0] + 1, node.end_point
                last = max(top, bottom + (column > 0))
                if not (is_local and sort is Sort.VALUE):
                    found.append((name, sort, top, last))
                is_opaque = sort in (Sort.FUNCTION, Sort.VALUE)
                if is_opaque and last - top < WRAPPER_LINES:
                    continue
            if may_wrap_definition or source.find(b"\n", node.start_byte, node.end_byte - 1) >= 0:
                stack.append((iter(node.named_children), is_local or is_opaque))
                break
        else:
            stack.pop()
    return found


@cache
def _kind(node_type: str) -> _Kind:
    sort = next((sort for sort, types in _SORTS.items() if re.fullmatch(types, node_type)), None)
    return _Kind(sort, node_type.endswith(_WRAPPERS), bool(_LEAF.search(node_type)))


def _named(node: Node, sort: Sort, source: bytes) -> tuple[bytes, Sort | None]:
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


def _name_node(node: Node) -> Node | None:
    for field in _NAME_FIELDS:
        if child := node.child_by_field_name(field):
            while child.type.endswith("declarator") and child.named_children:
                child = child.child_by_field_name("declarator") or child.named_children[0]
            return child
    endings = ("identifier", "variable_list", "variable_declaration", "signature", "type_head")
    return next((child for child in node.named_children if child.type.endswith(endings)), None)


def _elixir(node: Node, source: bytes) -> tuple[bytes, Sort | None]:
    """Its grammar sees every definition as a call."""
    if node.type == "call" and node.named_child_count > 1:
        keyword, arguments, *_ = node.named_children
        return _spelling(arguments, source), _ELIXIR_SORTS.get(_spelling(keyword, source))
    return b"", None


def _spelling(node: Node | None, source: bytes) -> bytes:
    match = node and _QUALIFIED_NAME.match(source, node.start_byte, node.end_byte)
    return match[0] if match else b""
