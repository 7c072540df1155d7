"""Short plain-word accounts of a file and its definitions, for a sentence model to embed."""

import re
from posixpath import dirname

from foreword.code.analysis import kind_of, language_of, prose
from foreword.code.analysis.definitions import Definition, Sort
from foreword.code.analysis.languages import is_test
from foreword.code.analysis.records import split_lines, stem_of
from foreword.text import tokens

# Raise it when summaries change, so that vectors are made again.
FORMAT = "2"

FILE_WORDS, HEADER_WORDS, DEFINITION_WORDS = 56, 28, 28
MAX_DEFINITIONS = 20
MIN_DEFINITION_LINES = 3
READ_LINES, READ_CHARS = 30, 1500

_WORD = re.compile(r"[^\W\d]\w{0,40}")
_BOILERPLATE = re.compile(r"(?i)copyright|licen[cs]e|^#!|coding[:=]|frozen_string|#include|#if")
_KEYWORDS = frozenset(
    """args async await bool class cls const def defp do elif else end err except export extends
    false final fn fun func function if impl import int kwargs let local mut new nil none null
    override param private protected pub public return returns self static str string struct
    this true try val var void""".split()  # noqa: SIM905
)


def summaries(path: str, text: str, definitions: list[Definition]) -> list[str]:
    """The file's comes first. For tests, prose and configuration that is all."""
    title = f"{' '.join(dirname(path).split('/')[-2:])} {stem_of(path)}"
    if kind_of(path) == "text":
        return [_plain(f"{title} {text[:READ_CHARS]}", HEADER_WORDS)]
    lines = split_lines(text)
    named = [d for d in definitions if d.sort in (Sort.FUNCTION, Sort.TYPE)]
    by_weight = sorted(named, key=lambda d: (d.name.startswith("_"), d.first - d.last))
    header = _plain(_header(path, lines, named), HEADER_WORDS)
    names = " ".join(d.name for d in by_weight[:FILE_WORDS]) or text[:READ_CHARS]
    found = [_plain(f"{title} {header} {names}", FILE_WORDS)]
    if not is_test(path):
        worthy = [d for d in by_weight if d.last - d.first + 1 >= MIN_DEFINITION_LINES]
        for definition in worthy[:MAX_DEFINITIONS]:
            last = min(definition.last, definition.first + READ_LINES)
            opening = "\n".join(lines[definition.first - 1 : last])[:READ_CHARS]
            found.append(_plain(f"{stem_of(path)} {definition.name} {opening}", DEFINITION_WORDS))
    return found


def _header(path: str, lines: list[str], named: list[Definition]) -> str:
    """The comments down to the start of the first definition, less licences and the like."""
    top = "\n".join(lines[: named[0].head + 6 if named else READ_LINES])[: 4 * READ_CHARS]
    comments = prose.comments(top.encode(errors="replace"), language_of(path))
    texts = [comment.decode(errors="replace") for comment in comments]
    last_notice = max((i for i, text in enumerate(texts) if _BOILERPLATE.search(text)), default=-1)
    return " ".join(texts[last_notice + 1 :])


def _plain(text: str, max_words: int) -> str:
    """Identifiers as words, each word once."""
    words: dict[str, None] = {}
    for match in _WORD.finditer(text):
        words |= dict.fromkeys(p for p in tokens.parts(match[0]) if p[1:] and p not in _KEYWORDS)
        if len(words) >= max_words:
            break
    return " ".join(words)
