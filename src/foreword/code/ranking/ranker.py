"""From evidence to hits."""

import numpy as np

from foreword.code.analysis.records import split_lines
from foreword.code.ranking import evidence, lines, question
from foreword.code.ranking.hits import Hit
from foreword.code.snapshot import Snapshot
from foreword.core.request import Request
from foreword.errors import ForewordError

MAX_RESULT_LINES = 100
WEIGHTS = {
    "file": 3,
    "best chunk": 5,
    "file name": 2,
    "name whole": 1,
    "defined names": 2,
    "defines symbol": 2,
    "path named": 4,
    "test": -1.5,
}


def search(request: Request, snapshot: Snapshot, query: str, top_k: int) -> list[Hit]:
    found = evidence.gather(snapshot, question.parse(query), top_k)
    if not found.entries:
        return []
    logits = sum(weight * found.signals[name] for name, weight in WEIGHTS.items())
    hits = []
    for index in np.argsort(-logits)[:top_k]:
        entry = found.entries[index]
        if (text := snapshot.read(entry.path)) is not None:
            first, last, owner = lines.locate(entry, found.wording, found.naming, MAX_RESULT_LINES)
            score = float(1 / (1 + np.exp(4 - logits[index])))
            shown = "\n".join(split_lines(text)[first - 1 : last])
            hits.append(Hit(entry.path, (first, last), score, owner.name if owner else "", shown))
    return hits


def related(request: Request, snapshot: Snapshot, path: str, line: int, top_k: int) -> list[Hit]:
    if (text := snapshot.read(path)) is None:
        raise ForewordError(f"{path} is not in the index; give a path that `search` returned")
    query = "\n".join(split_lines(text)[max(0, line - 10) : line + 10])
    return [hit for hit in search(request, snapshot, query, top_k + 1) if hit.path != path][:top_k]


def on_indexed(request: Request, snapshot: Snapshot) -> None:
    pass
