"""One state of a work tree's index, as ranking sees it."""

from collections.abc import Callable, Mapping
from pathlib import Path

import tantivy

from foreword.code.disk import files
from foreword.search.folder import LazySearcher


class Snapshot(LazySearcher):
    """Its content never changes. Each update of the index makes a new one."""

    def __init__(
        self,
        root: Path,
        open_searcher: Callable[[], tantivy.Searcher],
        files: Mapping[str, bytes],
        folder: Path,
        on_stale: Callable[[str], object] = lambda path: None,
    ) -> None:
        super().__init__(open_searcher)
        self.root = root
        self.files = files  # a digest of each indexed file, by its path from the root
        self.folder = folder  # for data derived from this tree's index; it may not exist yet
        self.on_stale = on_stale

    @property
    def searcher(self) -> tantivy.Searcher:
        return self.open()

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
