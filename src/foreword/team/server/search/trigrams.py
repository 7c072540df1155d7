"""Which memories may hold a substring, so that a keyword search reads few rows.

Each has a signature: one bit for the hash of each run of three bytes in its text. No text is kept.
Reading every row instead takes ten times as long, or more, with 100,000 memories.
"""

import threading
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from foreword.search.source import Label, Row, Rows, number

HASH_BITS = 10
WORDS = 2**HASH_BITS // 64
_MIXER = np.uint32(0x9E3779B1)  # Knuth's multiplicative hash
_COLUMNS = REVISION, SCOPE, TIME = WORDS, WORDS + 1, WORDS + 2


class TrigramIndex:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._lock = threading.Lock()
        self._table = np.zeros((WORDS + len(_COLUMNS), 0), np.int64)  # with room to grow
        self._size = 0

    def catch_up(self) -> NDArray[np.int64]:
        with self._lock:
            last = int(self._table[REVISION, self._size - 1]) if self._size else 0
            for batch in self._rows.after(last):
                self._append(batch)
            return self._table[:, : self._size]

    def candidates(self, text: str, scopes: Collection[Label]) -> NDArray[np.int64]:
        """Revisions, the latest said first. Some lack the text, and some are gone."""
        table, wanted = self.catch_up(), _signature(text)
        may_hold = np.isin(table[SCOPE], [number(scope) for scope in scopes])
        for word in np.flatnonzero(wanted):
            may_hold &= table[word] & wanted[word] == wanted[word]
        revisions, times = table[REVISION][may_hold], table[TIME][may_hold]
        return np.asarray(revisions[np.argsort(times, kind="stable")[::-1]])

    def _append(self, batch: list[Row]) -> None:
        start, end = self._size, self._size + len(batch)
        if end > self._table.shape[1]:
            self._table = np.pad(self._table, ((0, 0), (0, end // 2 + len(batch))))
        self._table[:WORDS, start:end] = np.array([_signature(row.text) for row in batch]).T
        facts = [(row.id, number(row.scope), int(row.time * 1000)) for row in batch]
        self._table[WORDS:, start:end] = np.array(facts, np.int64).T
        self._size = end


def _signature(text: str) -> NDArray[np.int64]:
    data = np.frombuffer(text.casefold().encode(), np.uint8).astype(np.uint32)
    runs = data[:-2] << 16 | data[1:-1] << 8 | data[2:]
    bits = np.zeros(2**HASH_BITS, bool)
    bits[runs * _MIXER >> 32 - HASH_BITS] = True
    return np.packbits(bits).view(np.int64)
