"""Messages as trees of plain elements, so that the page never parses stored text as HTML."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

# A longer message is a pasted log, and slow to parse. It is shown as it is.
MAX_CHARS = 30_000
MAX_DEPTH = 50

# An element is [tag, properties, *children], and a child is an element or a string.
Element = list[Any]

# Besides images, these are the rules that hide or embolden parts of pasted text.
_PARSER = MarkdownIt("js-default").disable(["image", "reference", "entity", "lheading"])


def add_to(page: dict[str, Any]) -> None:
    """Adds `markdown` to each message of a page of `history.show` that is not a tool call."""
    for message in page["messages"]:
        if message["role"] != "tool":
            message["markdown"] = tree(message["text"])


@lru_cache(maxsize=512)  # an open session is asked for again whenever the store changes
def tree(text: str) -> Element:
    root: Element = ["div", {}]
    with suppress(RecursionError):
        if len(text) <= MAX_CHARS:
            _build(_PARSER.parse(text), [root])
            return root
    return ["pre", {}, text]


def _build(tokens: list[Token], open_elements: list[Element]) -> None:
    for token in tokens:
        if len(open_elements) > MAX_DEPTH:
            raise RecursionError
        parent = open_elements[-1]
        if token.type == "inline":
            _build(token.children or [], open_elements)
        elif token.tag in ("em", "strong") and token.markup[0] == "_":
            parent.append(token.markup)  # as in __init__.py
        elif token.nesting > 0:
            parent.append(element := _opened(token))
            open_elements.append(element)
        elif token.nesting < 0:
            open_elements.pop()
        elif token.tag:
            parent.append(
                ["pre" if token.block and token.content else token.tag, {}, token.content]
            )
        else:
            parent.append(token.content)


def _opened(token: Token) -> Element:
    if token.tag == "a":
        href = str(token.attrs["href"])
        if href.startswith(("http://", "https://")):
            return ["a", {"href": href, "title": href, "target": "_blank", "rel": "noreferrer"}]
        return ["span", {"title": href}]
    if token.type == "heading_open":
        return ["h4", {}]
    return [token.tag, {"start": token.attrs["start"]} if "start" in token.attrs else {}]
