"""A file's forward index: which terms it holds, in what role, where, and how often.

A unit is a chunk or a definition, known by its number in the file.
The index finds candidates and their forward indexes rank them. Each is one sorted array of 64-bit
postings, so all the terms of a query are looked up in it with one call.
"""

import sys
from array import array
from collections.abc import Iterable
from enum import IntEnum
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from foreword.text.tokens import STOP_TERMS, WordCache, terms_of_word

Hashes = NDArray[np.uint32]

# From the top: 32 bits of the term's hash, 4 of role, 16 of unit and 12 of count.
TERM_SHIFT, ROLE_SHIFT, UNIT_SHIFT = 32, 28, 12
MAX_ROLE, MAX_UNIT, MAX_COUNT = 2**4 - 1, 2**16 - 1, 2**12 - 1
CACHED_WORDS = 60_000
_ODD_MIXER = 0x9E3779B1


class Role(IntEnum):
    # The unit is a chunk:
    BODY = 0
    # The unit is a definition:
    FUNCTION = 1  # in its name
    TYPE = 2
    SYMBOL = 3  # its name, exactly as it is spelled
    # Of the whole file:
    NAME = 4
    FOLDER = 5
    PAIR = 6  # two terms, one right after the other


# Each stop word's hash, at the place of its low 16 bits, which no two of them share.
_STOP_HASHES = np.zeros(2**16, np.uint32)
for _hash in (crc32(term.encode()) for term in STOP_TERMS):
    _STOP_HASHES[_hash % 2**16] = _hash
_HASHES = WordCache(
    lambda word: array("I", [crc32(term.encode()) for term in terms_of_word(word)]).tobytes(),
    CACHED_WORDS,
)


def hashed(words: list[bytes]) -> bytes:
    """Four bytes for each term of these words."""
    return b"".join(map(_HASHES.__getitem__, words))


def spelled(hashes: bytes) -> str:
    """As hexadecimal words. Tantivy gets these, so it stores no word or secret of the source."""
    return hashes.hex(" ", 4)


def hash_of(term: str) -> bytes:
    return crc32(term.encode(errors="replace")).to_bytes(4, sys.byteorder)


def hashes_of(terms: Iterable[str]) -> Hashes:
    return np.array([crc32(term.encode(errors="replace")) for term in terms], np.uint32)


def pairs_of(hashes: Hashes) -> Hashes:
    """A hash for each two neighbours of which neither is a stop word."""
    is_content_word = _STOP_HASHES.take(hashes.astype(np.uint16)) != hashes
    pairs = hashes[:-1] * np.uint32(_ODD_MIXER) + hashes[1:]
    return np.asarray(pairs[is_content_word[:-1] & is_content_word[1:]])


class Builder:
    def __init__(self) -> None:
        self._hashes: list[bytes] = []
        self._places: list[int] = []

    def add(self, hashes: bytes, role: Role, unit: int = 0) -> None:
        self._hashes.append(hashes)
        self._places.append(role << ROLE_SHIFT | min(unit, MAX_UNIT) << UNIT_SHIFT)

    def add_pairs(self) -> None:
        """Of all the terms that have been added so far."""
        self.add(pairs_of(np.frombuffer(b"".join(self._hashes), np.uint32)).tobytes(), Role.PAIR)

    def postings(self) -> bytes:
        hashes = np.frombuffer(b"".join(self._hashes), np.uint32).astype(np.uint64)
        sizes = [len(run) // 4 for run in self._hashes]
        places = np.repeat(np.array(self._places, np.uint64), sizes)
        keys, counts = np.unique(hashes << TERM_SHIFT | places, return_counts=True)
        return bytes((keys | np.minimum(counts, MAX_COUNT).astype(np.uint64)).tobytes())
