"""Past pieces of work, such as commits or an agent's turns: what was said, and in which files."""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foreword.code.ranking.matches import Floats
from foreword.core.workspace import git
from foreword.text import tokens

MAX_COMMITS = 500
# More files than this are an import or a reformatting, and say nothing about any one of them.
MAX_FILES = 30
MAX_TEXT_CHARS = 400
HALF_LIFE = 3  # in episodes
LEADERS = 5


class Episode(NamedTuple):
    terms: Sequence[str]
    paths: Sequence[str]

    @classmethod
    def of(cls, text: str, paths: Sequence[str]) -> "Episode":
        return cls(tokens.query_terms(text[:MAX_TEXT_CHARS]), paths)


class Recollection(NamedTuple):
    episodes: "Episodes"
    values: dict[str, Floats]  # for each of their files, and then for any other

    def leaders(self, *names: str) -> list[str]:
        ranked = [(self.values[name], np.argsort(-self.values[name])[:LEADERS]) for name in names]
        return [self.episodes.paths[n] for values, best in ranked for n in best if values[n] > 0]

    def of(self, name: str, paths: Sequence[str]) -> Floats:
        return self.values[name][[self.episodes.numbers.get(path, -1) for path in paths]]


class Episodes:
    def __init__(self, newest_first: Iterable[Episode] = ()) -> None:
        episodes = [episode for episode in newest_first if 0 < len(episode.paths) <= MAX_FILES]
        self.count = len(episodes)
        self._by_term: dict[str, list[int]] = defaultdict(list)
        self._by_path: dict[str, list[int]] = defaultdict(list)
        for age, episode in enumerate(episodes):
            for term in episode.terms:
                self._by_term[term].append(age)
            for path in episode.paths:
                self._by_path[path].append(age)
        self.paths = list(self._by_path)
        self.numbers = {path: number for number, path in enumerate(self.paths)}
        sizes = np.array(list(map(len, self._by_path.values())), np.intp)
        self._files = np.repeat(np.arange(len(sizes)), sizes)
        self._ages = np.array([age for ages in self._by_path.values() for age in ages], np.intp)
        self._focus = 1 / np.sqrt([len(episode.paths) for episode in episodes])
        self._norms = 1 / np.sqrt([len(episode.terms) + 3 for episode in episodes])
        self._recent = self._by_file(0.5 ** (np.arange(self.count) / HALF_LIFE))

    def recall(self, terms: Mapping[str, float], anchors: Collection[str]) -> Recollection:
        """How much each file was worked on: recently, for like words, and with `anchors`."""
        likeness, beside = np.zeros(self.count), np.zeros(self.count)
        for term, emphasis in terms.items():
            if ages := self._by_term.get(term):
                likeness[ages] += emphasis * math.log(1 + self.count / len(ages))
        for path in anchors:
            if ages := self._by_path.get(path):
                beside[ages] += 1 / (len(ages) + 2)
        likeness = (likeness * self._norms / math.sqrt(sum(terms.values()) + 1)) ** 3
        values = {
            "recent": self._recent,
            "like words": np.log1p(self._by_file(likeness)),
            "together": np.sqrt(self._by_file(beside) / (len(anchors) or 1)),
        }
        return Recollection(self, values)

    def _by_file(self, weights: Floats) -> Floats:
        """With a zero at the end, for the files that no episode has."""
        spread = (weights * self._focus)[self._ages]
        return np.bincount(self._files, spread, len(self.paths) + 1).astype(float)


def commits(folder: Path, revision: str = "HEAD", root: str = "") -> list[Episode]:
    """With paths from `root`, which is `folder` unless it is given."""
    options = ["--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z"]
    relative = f"--relative={root}/" if root else "--relative"
    log = git(
        folder, "log", f"-{MAX_COMMITS}", "--format=%x01%s", *options, relative, revision, "--"
    )
    found = []
    for entry in os.fsdecode(log).split("\x01")[1:]:
        subject, *paths = entry.split("\0")
        found.append(Episode.of(subject, [path.lstrip("\n") for path in paths if path]))
    return found
