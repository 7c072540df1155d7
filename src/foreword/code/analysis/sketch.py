"""A file's sketch: which terms it holds, in what role, in which chunk and how often.

The index finds candidates and their sketches rank them. A sketch is one sorted array of 64-bit
postings, so all the terms of a query are looked up in it with one call.
"""

from array import array
from enum import IntEnum
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from foreword.text.tokens import WordCache, terms_of_word

Postings = NDArray[np.uint64]

# From the top: 32 bits of the term's hash, 4 of role, 16 of chunk and 12 of count.
TERM_SHIFT, ROLE_SHIFT, CHUNK_SHIFT = 32, 28, 12
MAX_ROLE, MAX_CHUNK, MAX_COUNT = 2**4 - 1, 2**16 - 1, 2**12 - 1
CACHED_WORDS = 60_000


class Role(IntEnum):
    BODY = 0  # anywhere in a chunk
    COMMENT = 1
    DEFINITION = 2  # in the name of a function or value
    TYPE = 3  # in the name of a type
    NAME = 4  # in the file's name
    FOLDER = 5
    IMPORT = 6
    SYMBOL = 7  # a defined name exactly as it is spelled


SPELLINGS = WordCache(lambda word: " ".join(terms_of_word(word)), CACHED_WORDS)
_HASHES = WordCache(
    lambda word: array("I", map(crc32, SPELLINGS[word].encode().split())).tobytes(), CACHED_WORDS
)


def term_hash(term: str) -> int:
    return crc32(term.encode(errors="replace"))


class Builder:
    def __init__(self) -> None:
        self._hashes: list[bytes] = []
        self._places: list[int] = []

    def add_words(self, words: list[bytes], role: Role, chunk: int = 0) -> int:
        """Returns the number of terms."""
        return self._add(b"".join(map(_HASHES.__getitem__, words)), role, chunk)

    def add_exact(self, term: str, role: Role, chunk: int = 0) -> None:
        self._add(array("I", [term_hash(term)]).tobytes(), role, chunk)

    def postings(self) -> bytes:
        hashes = np.frombuffer(b"".join(self._hashes), np.uint32).astype(np.uint64)
        sizes = [len(run) // 4 for run in self._hashes]
        places = np.repeat(np.array(self._places, np.uint64), sizes)
        keys, counts = np.unique(hashes << TERM_SHIFT | places, return_counts=True)
        return bytes((keys | np.minimum(counts, MAX_COUNT).astype(np.uint64)).tobytes())

    def _add(self, hashes: bytes, role: Role, chunk: int) -> int:
        self._hashes.append(hashes)
        self._places.append(role << ROLE_SHIFT | min(chunk, MAX_CHUNK) << CHUNK_SHIFT)
        return len(hashes) // 4
