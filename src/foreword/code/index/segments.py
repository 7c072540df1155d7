"""Tantivy indexes as sets of segment files, which can be shared and joined without rewriting."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import tantivy

from foreword.code import analysis

# Tantivy merges segments once it has this many of a size, and all under 10,000 files are one size.
MERGE_AT = 8


def open_index(folder: Path | None) -> tantivy.Index:
    """An empty folder gets an empty index; with none, the index is in memory."""
    index = tantivy.Index(analysis.schema(), str(folder) if folder else None)
    index.config_reader("manual")
    return index


def open_searcher(folder: Path) -> tantivy.Searcher:
    """Raises ValueError where there is no index."""
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index.searcher()


def contents(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.suffix != ".lock"]


def count(folder: Path) -> int:
    return len(json.loads((folder / "meta.json").read_bytes())["segments"])


def share(source: Path, folder: Path, link: Callable[[Path, Path], None] = os.link) -> None:
    """Make `folder` a copy of `source`. Tantivy replaces files and never writes into them."""
    for path in contents(source):
        try:
            link(path, folder / path.name)
        except OSError:  # a file system without links
            shutil.copyfile(path, folder / path.name)


def join(folder: Path, parts: list[Path]) -> None:
    """Move the segments of the indexes in `parts` into the one in `folder`."""
    meta = json.loads((folder / "meta.json").read_bytes())
    managed = set(json.loads((folder / ".managed.json").read_bytes()))
    for part in parts:
        meta["segments"] += json.loads((part / "meta.json").read_bytes())["segments"]
        for path in contents(part):
            if path.suffix != ".json":
                path.rename(folder / path.name)
                managed.add(path.name)
    for name, value in ("meta.json", meta), (".managed.json", sorted(managed)):
        (folder / name).unlink()  # it may be a link to the version that is serving
        (folder / name).write_text(json.dumps(value))
