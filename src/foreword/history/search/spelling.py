"""Correcting a query's typos against the words that the history holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from string import ascii_lowercase

from foreword.text import tokens

# A shorter word is one slip away from too many others, and a longer text was pasted, not typed.
_TYPED_WORD = re.compile(r"\b[^\W\d_]{6,20}\b")
MAX_QUERY_CHARS = 100


def corrected(text: str, frequency: Callable[[str], int]) -> str:
    """Each plain word that occurs nowhere becomes the commonest that is one slip away, if any."""

    def count(word: str) -> int:
        terms = tokens.terms_of_word(word.encode())
        return frequency(terms[0]) if len(terms) == 1 else 0

    def correct(match: re.Match[str]) -> str:
        word = match[0]
        if len(tokens.terms(word)) != 1 or count(word):
            return word
        best = max(_neighbours(word.lower()), key=count)
        return best if count(best) else word

    return _TYPED_WORD.sub(correct, text) if len(text) <= MAX_QUERY_CHARS else text


def is_meant(text: str, found: Iterable[str]) -> bool:
    """Whether a word that was found is one slip away. The index knows only their stems."""
    typed = set(_TYPED_WORD.findall(text.lower()))
    near = {one for word in typed for one in _neighbours(word)} - typed
    return not near.isdisjoint(map(str.lower, found))


def _neighbours(word: str) -> Iterator[str]:
    """With two letters swapped, or one dropped or added. A changed letter, or another first one,
    too often makes a different word."""
    letters = ascii_lowercase if word.isascii() else sorted(set(word))
    for at in range(1, len(word) + 1):
        start, rest = word[:at], word[at:]
        yield start + rest[1:2] + rest[:1] + rest[2:]
        yield start + rest[1:]
        yield from (start + letter + rest for letter in letters)
