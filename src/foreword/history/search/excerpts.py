"""Where a query's words stand in a message, and the line around them that a result shows."""

import re
import unicodedata
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from foreword.search.source import Passage
from foreword.text import tokens
from foreword.text.cutting import ELLIPSIS

EXCERPT_CHARS = 300
CHARS_BEFORE = 60
MAX_WORDS = 50

# What `tokens.words` gives: anything between ASCII spaces and punctuation.
_WORD = re.compile(r"[0-9A-Za-z_\x80-\U0010ffff]+")

Span = tuple[int, int]


class Excerpt(NamedTuple):
    excerpt: str  # one line
    matches: list[Span]  # in `excerpt`, in code points
    words: list[str]  # those that match, as the whole message spells them, longest first
    offset: int  # where the excerpt begins in the whole message


def of(passage: Passage, terms: Set[str]) -> Excerpt:
    distinct = b" ".join(dict.fromkeys(tokens.words(passage.row.text.encode(errors="replace"))))
    vocabulary = distinct.decode()
    words = dict.fromkeys(vocabulary[start:end] for start, end in _matches(vocabulary, terms))
    start, end = _window(passage.text, terms)
    start, end = passage.start + start, passage.start + end
    text = passage.row.text
    line = " ".join(text[start:end].split())
    line = ELLIPSIS * bool(text[:start].strip()) + line + ELLIPSIS * bool(text[end:].strip())
    longest_first = sorted(list(words)[:MAX_WORDS], key=len, reverse=True)
    return Excerpt(line, _matches(line, terms), longest_first, start)


def _window(text: str, terms: Set[str]) -> Span:
    """The first stretch that holds the most different terms, cut between words if it can be."""
    if len(text) <= EXCERPT_CHARS:
        return 0, len(text)
    found = [
        (start, terms & {*tokens.terms(text[start:end])}) for start, end in _matches(text, terms)
    ]

    def coverage(first: int) -> int:
        last = first + EXCERPT_CHARS - 2 * CHARS_BEFORE
        return len({term for at, own in found if first <= at < last for term in own})

    first = max((at for at, _ in found), key=coverage, default=0)
    start = max(min(first - CHARS_BEFORE, len(text) - EXCERPT_CHARS), 0)
    if start and (space := re.search(r"\s+", text[start:first])):
        start += space.end()
    end = min(start + EXCERPT_CHARS, len(text))
    if end < len(text) and (space := re.search(r"\s\S*$", text[end - CHARS_BEFORE // 2 : end])):
        end -= len(space[0])
    return start, end


def _matches(text: str, terms: Set[str]) -> list[Span]:
    """In order. Those that touch are joined."""
    spans: list[Span] = []
    for word in _WORD.finditer(text):
        if terms.isdisjoint(tokens.terms(word[0])):
            continue
        for start, end in _in_word(word[0], terms):
            start, end = word.start() + start, word.start() + end
            if spans and spans[-1][1] == start:
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def _in_word(word: str, terms: Set[str]) -> Iterator[Span]:
    """A word may hold punctuation that is not ASCII, or a whole sentence with no spaces."""
    start = 0
    for is_spaced, characters in groupby(word, _is_in_spaced_word):
        for piece in ["".join(characters)] if is_spaced else characters:
            for first, last in _in_identifier(piece, terms):
                yield start + first, start + last
            start += len(piece)


def _in_identifier(identifier: str, terms: Set[str]) -> Iterator[Span]:
    own = tokens.terms(identifier)
    if terms.isdisjoint(own):
        return
    if own[0] in terms or not identifier.isascii():
        yield 0, len(identifier)
        return
    end = 0
    for part in tokens.parts(identifier):
        start = identifier.lower().index(part, end)
        end = start + len(part)
        if tokens.stem(part) in terms:
            yield start, end


@lru_cache(maxsize=4096)
def _is_in_spaced_word(character: str) -> bool:
    is_unspaced = tokens.count_words(character * 2) > 1
    return character == "_" or (unicodedata.category(character)[0] in "LMN" and not is_unspaced)
