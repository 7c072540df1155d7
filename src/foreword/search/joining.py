"""Making one tantivy index of the segments of others, without rewriting them.

It edits meta.json, since the Python binding can neither join indexes nor limit its merges. Without
that, a first index of code could use only one core, and forgetting would rewrite all of history.
"""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from foreword.search.folder import share

META, MANAGED = "meta.json", ".managed.json"


def segment_ids(folder: Path) -> list[str]:
    return [segment["segment_id"] for segment in _read(folder / META)["segments"]]


def join(folder: Path, source: Path, only: Collection[str] | None = None) -> None:
    """Add the segments of `source`, or `only` some, to the index in `folder`, which may be new."""
    theirs = _read(source / META)
    added = [one for one in theirs["segments"] if only is None or one["segment_id"] in only]
    for segment in added:
        share(source, folder, prefix=segment["segment_id"].replace("-", ""))
    meta = _read(folder / META) if (folder / META).exists() else theirs | {"segments": []}
    meta["segments"] += added
    managed = [path.name for path in folder.glob("[!.]*.*")]  # the files that tantivy may delete
    for name, value in (META, meta), (MANAGED, managed):
        (folder / name).unlink(missing_ok=True)  # it may be a link to the version that is serving
        (folder / name).write_text(json.dumps(value))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())
