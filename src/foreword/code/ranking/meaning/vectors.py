"""How near in meaning a query is to the files of a work tree."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from foreword.code.ranking.meaning.summaries import MAX_DEFINITIONS
from foreword.code.ranking.signals import Signals
from foreword.search.passages import POSITION_BITS
from foreword.search.source import Filter
from foreword.search.vectors.file import VectorFile
from foreword.text.embeddings import Vector

SCOPE = 0  # of every summary
SIGNALS = ("meaning of file", "meaning of best part", "meaning of all parts")
RESCORED = 96
SHARPNESS = 15  # how much more the best summaries count when all of a file's are pooled


def row_id(path: str) -> int:
    return int.from_bytes(hashlib.blake2b(os.fsencode(path), digest_size=6).digest())


class CodeVectors(NamedTuple):
    identity: str  # of the model
    file: VectorFile
    paths: Mapping[int, str]  # by row id

    def nearest(self, query: Vector, limit: int) -> list[str]:
        if (view := self.file.view()) is None:
            return []
        keys, _ = view.nearest(query, Filter(), RESCORED)
        ids = dict.fromkeys((keys >> POSITION_BITS).tolist())
        return [self.paths[id] for id in ids if id in self.paths][:limit]

    def signals(self, query: Vector, paths: Sequence[str]) -> Signals:
        """A file that has no vectors yet counts as an average one."""
        found, ids = np.zeros((3, len(paths))), np.array([row_id(path) for path in paths], np.int64)
        if view := self.file.view():
            wanted = np.sort(ids)[:, None] << POSITION_BITS | np.arange(1 + MAX_DEFINITIONS)
            keys, cosines = view.look_up(query, {SCOPE: wanted.ravel()})
            order = keys.argsort()
            present, starts = np.unique(keys[order] >> POSITION_BITS, return_index=True)
            if len(present):
                cosines = cosines[order]
                pooled = np.log(np.add.reduceat(np.exp(SHARPNESS * cosines), starts)) / SHARPNESS
                each = np.array([cosines[starts], np.maximum.reduceat(cosines, starts), pooled])
                at = present.searchsorted(ids).clip(max=len(present) - 1)
                found[:] = np.where(present[at] == ids, each[:, at], each.mean(axis=1)[:, None])
        return dict(zip(SIGNALS, found, strict=True))
