"""The sections of prose and configuration: what stands under a heading, a table's name or a key."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from foreword.code.syntax.spans import Sort, Span

MAX_KEY_DEPTH = 3
MIN_KEY_LINES = 3

_FENCE = re.compile(rb"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HASHES = re.compile(rb"(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(rb"([=\-~^*+#\"'`])\1{2,}\s*")
_KEY = re.compile(rb"""([ \t]*+)["']?([\w$@/\x80-\xff][^"':]{0,100})["']?[ ]?:(?:\s|$)""")
_CELL = re.compile(rb"()# %% (cell [\w ()-]+)")


class Heading(NamedTuple):
    line: int
    level: int  # a section runs until the next heading whose level is no higher
    name: bytes


def spans(lines: list[bytes], language: str) -> list[Span] | None:
    """None for a language that has no sections."""
    if language in ("yaml", "json"):
        keys = _nested(_matching(_KEY)(lines), lines, MAX_KEY_DEPTH)
        return [key for key in keys if key[3] - key[2] + 1 >= MIN_KEY_LINES]
    return _nested(_HEADINGS[language](lines), lines) if language in _HEADINGS else None


def _nested(headings: Iterator[Heading], lines: list[bytes], max_depth: int = 6) -> list[Span]:
    found: list[Span] = []
    enclosing: list[Heading] = []
    for heading in [*headings, Heading(len(lines) + 1, -1, b"")]:
        last = heading.line - 1
        while last > 1 and not lines[last - 1].strip():
            last -= 1
        while enclosing and enclosing[-1].level >= heading.level:
            ended = enclosing.pop()
            if len(enclosing) < max_depth:
                found.append((ended.name.strip(), Sort.SECTION, ended.line, last))
        enclosing.append(heading)
    return sorted(found, key=lambda span: span[2])


def _matching(pattern: re.Pattern[bytes]) -> Callable[[list[bytes]], Iterator[Heading]]:
    """The length of the pattern's first group is the level, and its second group is the name."""
    return lambda lines: (
        Heading(number, len(match[1]), match[2])
        for number, match in enumerate(map(pattern.match, lines), 1)
        if match
    )


def _markdown(lines: list[bytes]) -> Iterator[Heading]:
    closing = b"---" if lines[0] == b"---" else b""  # of the front matter or a code block
    for number, line in enumerate(lines, 1):
        if closing:
            if number > 1 and line.lstrip().startswith(closing):
                closing = b""
        elif fence := _FENCE.match(line):
            closing = fence[1]
        elif match := _HASHES.match(line):
            yield Heading(number, len(match[1]), match[2].rstrip(b"# "))
        elif line.startswith((b"===", b"---")) and _underlines(lines, number):
            yield Heading(number - 1, 1 if line.startswith(b"=") else 2, lines[number - 2])


def _underlined(lines: list[bytes]) -> Iterator[Heading]:
    """As in reStructuredText, where the order in which the styles first come gives their levels."""
    levels: dict[int, int] = {}
    for number, line in enumerate(lines, 1):
        if _underlines(lines, number):
            yield Heading(number - 1, levels.setdefault(line[0], len(levels)), lines[number - 2])


def _underlines(lines: list[bytes], number: int) -> bool:
    """Whether this line makes a title of the one above, which must stand alone."""
    if number < 2 or not _UNDERLINE.fullmatch(lines[number - 1]):
        return False
    title, above = lines[number - 2], lines[number - 3] if number > 2 else b""
    is_alone = not above.strip() or above == lines[number - 1]
    return is_alone and bool(title.strip()) and not _UNDERLINE.fullmatch(title)


_TABLES = _matching(re.compile(rb"()\[\[?([^\]]+)\]"))
_HEADINGS: dict[str, Callable[[list[bytes]], Iterator[Heading]]] = {
    "markdown": _markdown,
    "rmarkdown": _markdown,
    "rst": _underlined,
    "text": _underlined,
    "asciidoc": _matching(re.compile(rb"(={1,6}) +(\S.*)")),
    "org": _matching(re.compile(rb"(\*{1,6}) +(\S.*)")),
    "latex": _matching(re.compile(rb"\\((?:sub){0,2})section\*?\{([^}]+)")),
    "toml": _TABLES,
    "ini": _TABLES,
    "dockerfile": _matching(re.compile(rb"(?i)()FROM\s(?:.*\s)?(\S+)")),
    "jupyter": _matching(_CELL),
}
