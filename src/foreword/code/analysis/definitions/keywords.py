"""Definitions found by their keywords, where there is no grammar or it is misled."""

import re

from foreword.code.syntax.spans import Sort, Span, first_line

_CPP_CLASS = re.compile(rb"(?:class|struct) +(?:[A-Z_]{4,60}(?:\(.{0,60}\))? +){0,4}(\w+)[^;]*")
_KEYWORD_DEFINITION = re.compile(
    rb"[ \t(]*(?:(?:pub|public|private|export|default|async|static|create|or replace) +)*"
    rb"(?:(def|defn|defun|cdef|func|function!?|fn|fun|proc|sub|subroutine|procedure|rpc)"
    rb"|class|struct|enum|interface|module|type|message|service|model|table|view)"
    rb" +(?:if not exists +)?([a-z_][\w.-]{0,100})",
    re.IGNORECASE,
)


def spans(lines: list[bytes]) -> list[Span]:
    """Each is taken to run until the next."""
    heads = [(n, m) for n, m in enumerate(map(_KEYWORD_DEFINITION.match, lines), 1) if m]
    ends = [first_line(lines, number) - 1 for number, _ in heads[1:]] + [len(lines)]
    return [
        (match[2], Sort.FUNCTION if match[1] else Sort.TYPE, head, end)
        for (head, match), end in zip(heads, ends, strict=False)
    ]


def with_cpp_classes(parsed: list[Span], lines: list[bytes]) -> list[Span]:
    """Macros mislead the C++ grammar, so classes at the margin are also found by their look."""
    classes: dict[int, Span] = {}
    opening = None
    for number, line in enumerate(lines, 1):
        if match := _CPP_CLASS.fullmatch(line):
            opening = match[1], number
        elif opening and line.startswith(b"};"):
            classes[opening[1]] = opening[0], Sort.TYPE, opening[1], number
            opening = None
    others = [span for span in parsed if span[2] not in classes]
    return sorted([*others, *classes.values()], key=lambda span: span[2])
