"""The named things in a file: functions, types, top-level values and sections."""

from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

from foreword.code.analysis.definitions import keywords, sections
from foreword.code.syntax.process import PARSER, Source
from foreword.code.syntax.spans import Sort, Span, first_line
from foreword.text.redaction import redact

__all__ = ["Definition", "Sort", "find", "prepare"]

MAX_NAME_CHARS = 120
# A file with more than these was not written by hand, and is chunked by lines alone.
MAX_LINES = 100_000
MAX_DEFINITIONS = 20_000


class Definition(NamedTuple):
    name: str
    sort: Sort
    first: int  # lines count from 1; this one is that of the comments and decorators above
    head: int  # the line that names it
    last: int


def prepare(files: Iterable[tuple[bytes, str]]) -> None:
    """Start on these sources, each with its language, for which `find` will be called in turn."""
    PARSER.parse_ahead(starmap(_for_parser, files))


def find(source: bytes, lines: list[bytes], language: str) -> list[Definition]:
    """In the order of the file; one that holds others comes before them."""
    found: list[Definition] = []
    spans = _spans(source, lines, language)
    for name, sort, head, last in spans if len(spans) <= MAX_DEFINITIONS else ():
        spelled, last = _spelled(name, sort), min(last, len(lines))
        if found and found[-1][:2] == (spelled, sort) and head - found[-1].last in (1, 2):
            found[-1] = found[-1]._replace(last=last)  # another clause or overload
        elif head <= last and not (found and found[-1][3:] == (head, last) and head < last):
            first = head if sort is Sort.SECTION else first_line(lines, head)
            found.append(Definition(spelled, sort, first, head, last))
    return found


def _for_parser(source: bytes, language: str) -> Source:
    return Source("python" if language == "jupyter" else language, source)


def _spelled(name: bytes, sort: Sort) -> str:
    """A name is stored and shown, and a heading or a key is free text, which may hold a secret."""
    text = name[: 10 * MAX_NAME_CHARS].decode(errors="ignore")
    return (redact(text) if sort is Sort.SECTION else text)[:MAX_NAME_CHARS]


def _spans(source: bytes, lines: list[bytes], language: str) -> list[Span]:
    if len(lines) > MAX_LINES or language in ("config", "xml"):
        return []
    if (headed := sections.spans(lines, language)) is not None:
        in_cells = PARSER.spans(_for_parser(source, language)) or []
        return sorted(headed + in_cells, key=lambda span: span[2])
    if (parsed := PARSER.spans(_for_parser(source, language))) is None:
        return keywords.spans(lines)
    return keywords.with_cpp_classes(parsed, lines) if language == "cpp" else parsed
