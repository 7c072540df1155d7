"""How common each word is in what is stored. Asking the indexes is too slow for every prompt."""

from foreword.core.runtime import Runtime
from foreword.history.index import HistoryIndex
from foreword.memory.index import MemoryIndex
from foreword.memory.relevance import PADDING, Share

MAX_CACHED = 20_000
# The counts are taken again when the stores have grown or shrunk by this much.
DRIFT = 0.02


class Shares:
    def __init__(self, runtime: Runtime) -> None:
        self._indexes = runtime.get(MemoryIndex), runtime.get(HistoryIndex)
        self._known: dict[str, float] = {}
        self._size = 0

    def current(self) -> Share:
        stores = [index.words(fresh=False).prose for index in self._indexes]
        size = sum(words.size for words in stores)
        if abs(size - self._size) > DRIFT * self._size or len(self._known) > MAX_CACHED:
            self._known, self._size = {}, size
        known = self._known

        def share(term: str) -> float:
            if term not in known:
                known[term] = max(w.frequency(term) / (w.size + PADDING) for w in stores)
            return known[term]

        return share
