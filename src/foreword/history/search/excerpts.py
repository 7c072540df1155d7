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


class Excerpts:
    """Those of one search. Its results share most of their words, so each is analysed once."""

    def __init__(self, terms: Set[str]) -> None:
        self._terms = terms
        self._spans = tokens.WordCache(lambda word: _in_word(word.decode(), terms))

    def of(self, passage: Passage) -> Excerpt:
        text = passage.row.text
        start, end = (passage.start + at for at in self._window(passage.text))
        line = " ".join(text[start:end].split())
        line = ELLIPSIS * bool(text[:start].strip()) + line + ELLIPSIS * bool(text[end:].strip())
        words = dict.fromkeys(
            word[first:last] for word, spans in self._words(text).items() for first, last in spans
        )
        longest_first = sorted(list(words)[:MAX_WORDS], key=len, reverse=True)
        return Excerpt(line, self._matches(line), longest_first, start)

    def _words(self, text: str) -> dict[str, list[Span]]:
        """Those that match, each with the stretches of it that do."""
        distinct = dict.fromkeys(tokens.words(text.encode(errors="replace")))
        return {
            word.decode(): self._spans[word] for word in filter(self._spans.__getitem__, distinct)
        }

    def _matches(self, text: str) -> list[Span]:
        words = self._words(text)
        return [
            (word.start() + first, word.start() + last)
            for word in _WORD.finditer(text)
            if word[0] in words
            for first, last in words[word[0]]
        ]

    def _window(self, text: str) -> Span:
        """The first stretch that holds the most different terms, cut between words if it can be."""
        if len(text) <= EXCERPT_CHARS:
            return 0, len(text)
        found = [(at, tokens.terms(text[at:end])) for at, end in self._matches(text)]

        def count_terms(first: int) -> int:
            last = first + EXCERPT_CHARS - 2 * CHARS_BEFORE
            return len(
                self._terms & {t for at, terms in found if first <= at < last for t in terms}
            )

        first = max((at for at, _ in found), key=count_terms, default=0)
        start = max(min(first - CHARS_BEFORE, len(text) - EXCERPT_CHARS), 0)
        if start and (space := re.search(r"\s+", text[start:first])):
            start += space.end()
        end = min(start + EXCERPT_CHARS, len(text))
        if end < len(text) and (space := re.search(r"\s\S*$", text[end - CHARS_BEFORE // 2 : end])):
            end -= len(space[0])
        return start, end


def _in_word(word: str, terms: Set[str]) -> list[Span]:
    """A word may hold punctuation that is not ASCII, or a whole sentence with no spaces."""
    spans: list[Span] = []
    if terms.isdisjoint(tokens.terms(word)):
        return spans
    at = 0
    for is_spaced, characters in groupby(word, _is_in_spaced_word):
        for piece in ["".join(characters)] if is_spaced else characters:
            for first, last in _in_identifier(piece, terms):
                touches = spans and spans[-1][1] == at + first
                spans.append((spans.pop()[0] if touches else at + first, at + last))
            at += len(piece)
    return spans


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
