"""A file without the bodies of its short functions. No line moves.

They are most of the parser's work, and the walk never looks into them. They are recognised by
their indentation, so a file that is laid out in another way is just parsed whole.
"""

import re

from foreword.code.syntax.spans import WRAPPER_LINES

MAX_SIGNATURE_LINES = 20

# What has parentheses and braces, as a function does, but may hold definitions.
_NO_FUNCTION = (
    rb"(?:class|record|struct|object|enum|interface|trait|impl|mod|namespace|extension|contract"
    rb"|new)[ <]|(?:if|else|for|foreach|while|switch|try|catch)\b"
)

# Each pattern has three groups: a function's signature, its indentation and its body.
_IN_BRACES = re.compile(
    rb"""
    # Words up to a parenthesis, perhaps more lines of parameters, and the opening brace.
    ( \n ([ \t]*+) (?:pub\(\w+\)[ ])?+
      (?: (?!%b) \w++ | [ \t:<>,*&\[\]~?$] )++ \( (?!function\b) [^\n{};"'`]*+
      (?: \n \2 (?: [ \t)] | where ) [^\n{};"'`]*+ ){0,%d}+
      (?<!=>[ ]) (?: \n \2 )? \{ )
    # Deeper lines, blank ones, directives and labels, up to the closing brace.
    ( (?: \n (?: \2 [ \t] .*+ | (?=\n) | \#.*+ | \w++:(?=\n) ) ){1,%d}+ )
    (?= \n \2 \} )
    """
    % (_NO_FUNCTION, MAX_SIGNATURE_LINES, WRAPPER_LINES - MAX_SIGNATURE_LINES - 3),
    re.VERBOSE,
)
_UP_TO_END = re.compile(
    rb"""
    ( \n ([ \t]*+) (?: def [ ] .*+ (?<![,(\\]) | (?:it|test) [ ] .*+ (?<=[ ]do) ) )
    ( (?: \n (?: \2 (?: [ \t] | rescue | ensure ) .*+ | (?=\n) ) ){1,%d}+ )
    (?= \n \2 end \n )
    """
    % (WRAPPER_LINES - 2),
    re.VERBOSE,
)
_INDENTED = re.compile(
    rb"""
    ( \n ([ \t]*+) (?:async[ ])? def [ ] [^\n#]*+
      (?: (?<!:) \n \2 [ \t)] [^\n#]*+ ){0,%d}+ (?<=:) )
    ( (?: \n++ \2 [ \t] .*+ ){1,%d}+ )
    # The end of the file, or after blank lines and comments a statement that is no deeper.
    (?= \s*+ \Z | (?: \n [ \t]*+ (?:\#.*+)? (?=\n) )*+ \n (?!\2[ \t]) [ \t]*+ [\w@] )
    """
    % (MAX_SIGNATURE_LINES, WRAPPER_LINES),
    re.VERBOSE,
)
_WITH_BRACES = (
    *("c", "cpp", "csharp", "dart", "go", "java", "javascript", "kotlin", "php", "rust", "scala"),
    *("solidity", "tsx", "typescript", "zig"),
)
# These grammars are slow on comments. One with a quote in it may be the end of a string.
_COMMENTS = {
    "rust": re.compile(rb'\n[ \t]*+//[^\n"*]*+(?=\n)'),
    "ruby": re.compile(rb'\n[ \t]*+#(?: [^\n"]*+)?(?=\n)'),
}


def of(source: bytes, language: str) -> bytes:
    text = b"\n" + source
    if language in _COMMENTS:
        text = _COMMENTS[language].sub(b"\n", text)
    if language in _WITH_BRACES:
        text = _IN_BRACES.sub(_emptied, text)
    elif language == "ruby":
        text = _UP_TO_END.sub(_emptied, text)
    elif language == "python":
        text = _INDENTED.sub(_passing, text)
    return text[1:]


def _emptied(function: re.Match[bytes]) -> bytes:
    opening, _, body = function.groups()
    return function[0] if _ends_in_string(body) else opening + b"\n" * body.count(b"\n")


def _passing(function: re.Match[bytes]) -> bytes:
    opening, indent, body = function.groups()
    lines = body.count(b"\n")
    if _ends_in_string(body) or opening.count(b"\n") + lines > WRAPPER_LINES:
        return function[0]
    return opening + b"\n" * lines + indent + b" pass"


def _ends_in_string(body: bytes) -> bool:
    """Then the function goes on, whatever the next line looks like."""
    return any(body.count(quote) % 2 for quote in (b"`", b'"""', b"'''"))
