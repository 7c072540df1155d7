"""The one tokenizer, for everything that is indexed and every query.

A term holds only letters, marks and digits, so terms joined by spaces suit a whitespace tokenizer,
and nothing that a user types can be taken for query syntax.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain, pairwise
from typing import TypeVar

import tantivy

T = TypeVar("T")

MAX_TERM_CHARS = 64  # longer runs are hashes and encoded data
MAX_CACHED_WORDS = 30_000

# Thai, Lao, Myanmar, Khmer, kana, ideographs and Hangul, in which spaces do not set words apart.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U000323af"
)
_SCRIPT_RUN = re.compile(f"([{_UNSPACED}]+)|([^ {_UNSPACED}]+)")
# The accents of Latin, Greek, Cyrillic, Hebrew and Arabic, which writers often leave out.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\ufe00-\ufe0f]")
_SNAKE_CASE = re.compile("[a-z]++(?:_[a-z]++)*")
_PART_BREAK = re.compile(
    r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])"
    r"|(?<=[A-Za-z])(?=[0-9])|(?<=[0-9])(?=[A-Za-z])"
)
_PUNCTUATION_TO_SPACE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256)
)
_STEMMER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)


class WordCache(dict[bytes, T]):
    """Remembers a function of a word. `lru_cache` takes a quarter longer over a text's words."""

    def __init__(self, function: Callable[[bytes], T], size: int = MAX_CACHED_WORDS) -> None:
        self._function = function
        self._size = size

    def __missing__(self, word: bytes) -> T:
        value = self._function(word)
        if len(self) >= self._size:
            self.clear()
        if len(word) <= MAX_TERM_CHARS:
            self[word] = value
        return value


def terms(text: str) -> list[str]:
    """`parseHeaders` gives `parsehead`, `pars` and `header`: stems, whole and in parts."""
    return list(chain.from_iterable(map(_TERMS.__getitem__, words(text.encode(errors="replace")))))


def query_terms(text: str) -> list[str]:
    """The distinct terms that say what a text is about, in order."""
    return [term for term in dict.fromkeys(terms(text)) if term not in STOP_TERMS]


def count_words(text: str) -> int:
    """In a script without spaces, two characters count as one."""
    unspaced = 0 if text.isascii() else sum(len(run) for run, _ in _SCRIPT_RUN.findall(text))
    return len(text.split()) + unspaced // 2


def words(data: bytes) -> list[bytes]:
    """UTF-8 text, cut at ASCII spaces and punctuation."""
    return data.translate(_PUNCTUATION_TO_SPACE).split()


def terms_of_word(word: bytes) -> tuple[str, ...]:
    if word.isascii():
        return _identifier_terms(word.decode())
    found: list[str] = []
    for unspaced, spaced in _SCRIPT_RUN.findall(_folded(word.decode(errors="replace"))):
        # With no dictionary, single characters and overlapping pairs stand in for words.
        found += [*unspaced, *map("".join, pairwise(unspaced)), *_identifier_terms(spaced)]
    return tuple(found)


def parts(identifier: str) -> list[str]:
    """`HTTPServer_v2` gives `http`, `server`, `v` and `2`."""
    if _SNAKE_CASE.fullmatch(identifier):  # most are, and the search for breaks is slow
        return identifier.split("_")
    return [part.casefold() for part in _PART_BREAK.split(identifier) if part]


def stem(word: str) -> str:
    return _STEMS[word.encode()]


def _identifier_terms(identifier: str) -> tuple[str, ...]:
    pieces = parts(identifier)
    if len(pieces) > 1:
        pieces.insert(0, "".join(pieces))
    return tuple([_STEMS[piece.encode()] for piece in pieces if len(piece) <= MAX_TERM_CHARS])


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in plain)


_STEMS = WordCache(lambda word: _STEMMER.analyze(word.decode())[0])
_TERMS = WordCache(terms_of_word)

STOP_TERMS = frozenset(
    terms("""
    a about also am an and any are aren as at be because been being but by can could couldn d did
    didn do does doesn doing don for from had has hasn have having he her here him his how i if in
    into is isn it its just ll m me might my no nor not of on or our please re s shall she should
    shouldn so some such t than that the their them then there these they this those to too us ve
    very was wasn we were what when where which while who whom whose why will with won would
    wouldn you your
    的 了 是 在 吗 呢 の は が を に で と も か
    """)
)
