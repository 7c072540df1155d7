"""Python's definitions, found by indentation, at a fifth of the cost of parsing."""

import re

from foreword.code.analysis.definitions.spans import OPENING_BYTES, WRAPPER_LINES, Sort, Span

_SHORT_STRING = rb"""(?!''')'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?"""
_LONG_STRING = rb"""'''[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*(?:''')?"""
# Code up to the next triple-quoted string, and that string.
_UP_TO_LONG_STRING = re.compile(
    rb"""((?:[^'"#]+|#.*|%b|%b)*)(%b|%b|)"""
    % (
        *(_SHORT_STRING, _SHORT_STRING.replace(b"'", b'"')),
        *(_LONG_STRING, _LONG_STRING.replace(b"'", b'"')),
    )
)
_BRANCH = rb"async|if|elif|else|for|while|try|except|finally|with|(?:match|case)(?=[ ][^=:])"
_STATEMENT = re.compile(
    rb"""
    \n (?P<indent>[ \t]{0,80}+) (?P<first>[^\s#)\]}'"].*)
    (?:
        # A deeper line, by far the most common case.
        \n++ (?P=indent) [ \t]++ .++
        # A line that is deeper or closes a bracket, after any blank lines and outer comments.
      | (?: \n [ \t]*+ (?=\n) | \n (?!(?P=indent)[ \t]) [ \t]*+ \#.*+ )*
        \n (?: (?P=indent)[ \t]++ \S | [ \t]*+ [)\]}] ) .*+
        # A line that goes on with what the one before left open, unless it starts something.
      | (?<=[,(\[{\\]) \n (?![ \t]*+ (?:(?:def|class|%b)[ :] | \w+[ ]+= | [@\#\n])) .*+
    )*
    """
    % _BRANCH,
    re.VERBOSE,
)
_NAME = rb"[\w\x80-\xff]+"
_OPENING = re.compile(
    rb"(?:async\s+)?def\s+(?P<function>%b)|class\s+(?P<type>%b)"
    rb"|(?P<branch>%b)\b"
    rb"|(?P<value>%b(?:\.%b)*)(?:\[[^=]*\]|,[\w\s,.*]*+)?\s*(?::|=(?!=))"
    % (_NAME, _NAME, _BRANCH, _NAME, _NAME)
)
_HEADER_END = re.compile(rb":[ \t]*(?:#.*)?$", re.MULTILINE)
_SORTS = {"function": Sort.FUNCTION, "type": Sort.TYPE, "value": Sort.VALUE}


def spans(source: bytes) -> list[Span]:
    code = b"\n" + _without_long_strings(source.replace(b"\f", b""))
    found: list[Span] = []
    position = line = 0
    local_until = 0  # the last line of the long function that is being looked into
    while statement := _STATEMENT.search(code, position):
        start, end = statement.span()
        head = line + code.count(b"\n", position, start) + 1
        last = head + code.count(b"\n", start + 1, end)
        position, line = end, last
        if not (opening := _OPENING.match(statement["first"], 0, OPENING_BYTES)):
            continue
        kind = opening.lastgroup or ""
        if kind != "branch" and (kind != "value" or head > local_until):
            found.append((opening[kind], _SORTS[kind], head, last))
        is_wrapper = kind == "function" and last - head >= WRAPPER_LINES
        if is_wrapper:
            local_until = max(local_until, last)
        if (is_wrapper or kind in ("type", "branch")) and (
            header := _HEADER_END.search(code, start, end)
        ):
            position = header.end()
            line = head + code.count(b"\n", start + 1, position)
    return found


def _without_long_strings(source: bytes) -> bytes:
    """Their lines come to look like the ends of brackets, which start no statement."""
    if b'"""' not in source and b"'''" not in source:
        return source
    pairs = _UP_TO_LONG_STRING.findall(source)
    return b"".join(code + string[:1] + b"\n)" * string.count(b"\n") for code, string in pairs)
