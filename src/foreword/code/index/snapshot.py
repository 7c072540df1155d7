"""One state of a work tree's index, as ranking sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import tantivy

from foreword.code.disk import files


@dataclass(eq=False)
class Snapshot:
    """Its content never changes. Each update of the index makes a new one."""

    root: Path
    open_searcher: Callable[[], tantivy.Searcher]
    files: Mapping[str, bytes]  # a digest of each indexed file, by its path from the root
    folder: Path  # for data derived from this tree's index; it may not exist yet
    on_stale: Callable[[str], object] = lambda path: None
    _searcher: tantivy.Searcher | None = None

    def open(self) -> tantivy.Searcher:
        if (searcher := self._searcher) is None:
            searcher = self._searcher = self.open_searcher()
        return searcher

    @property
    def searcher(self) -> tantivy.Searcher:
        return self.open()

    def close(self) -> None:
        """Until its next use. For as long as a searcher lives, tantivy polls the index's files."""
        self._searcher = None

    def read(self, path: str) -> str | None:
        """The file's text from the disk, with "\\n" line ends; None unless it is what was indexed.

        So the index's line numbers are always true of the text that this returns.
        """
        if path not in self.files:
            return None
        data = files.read(self.root, path)
        if data is None or files.digest(data) != self.files[path]:
            self.on_stale(path)
            return None
        return files.text_of(path, data)
