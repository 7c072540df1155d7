"""Signals from past work: which files commits and the agent's turns were about."""

import math
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foreword.code.ranking.signals import Floats, relative
from foreword.core.git import git
from foreword.text import tokens

MAX_COMMITS = 500
# More files than this are an import or a reformatting, and say nothing about any one of them.
MAX_FILES = 30
MAX_CHANGES = 100  # the same, for a whole branch
MAX_TEXT_CHARS = 400
HALF_LIFE = 3  # in tasks
BEST_FILES = 5


class Task(NamedTuple):
    """A commit or a turn."""

    terms: Sequence[str]
    paths: Sequence[str]

    @classmethod
    def of(cls, text: str, paths: Sequence[str]) -> "Task":
        return cls(tokens.query_terms(text[:MAX_TEXT_CHARS]), paths)


class History:
    """Its scores have a value for each of `paths`, and then a zero for any other file."""

    def __init__(self, newest_first: Iterable[Task] = ()) -> None:
        tasks = [task for task in newest_first if len(task.paths) <= MAX_FILES]
        self._count = len(tasks)
        self._by_term: dict[str, list[int]] = defaultdict(list)
        self._by_path: dict[str, list[int]] = defaultdict(list)
        for age, task in enumerate(tasks):
            for term in task.terms:
                self._by_term[term].append(age)
            for path in task.paths:
                self._by_path[path].append(age)
        self.paths = list(self._by_path)
        self.numbers = {path: number for number, path in enumerate(self.paths)}
        sizes = np.array(list(map(len, self._by_path.values())), np.intp)
        self._files = np.repeat(np.arange(len(sizes)), sizes)
        self._ages = np.array([age for ages in self._by_path.values() for age in ages], np.intp)
        self._path_norms = 1 / np.sqrt([len(task.paths) or 1 for task in tasks])
        self._term_norms = 1 / np.sqrt([len(task.terms) + 3 for task in tasks])
        self.recent = np.sqrt(self._by_file(0.5 ** (np.arange(self._count) / HALF_LIFE)))

    def similar(self, terms: Mapping[str, float]) -> Floats:
        return np.log1p(self._by_file(self._similarity(terms)))

    def share_of_similar(self, terms: Mapping[str, float]) -> Floats:
        """Of the tasks with words like these, how many had the file. A few count for little."""
        similarity = self._similarity(terms)
        return np.sqrt(self._by_file(similarity / self._path_norms) / (float(similarity.sum()) + 3))

    def _similarity(self, terms: Mapping[str, float]) -> Floats:
        similarity = np.zeros(self._count)
        for term, emphasis in terms.items():
            if ages := self._by_term.get(term):
                similarity[ages] += emphasis * math.log(1 + self._count / len(ages))
        similarity *= self._term_norms / math.sqrt(sum(terms.values()) + 1)
        return np.asarray(similarity**3)

    def together_with(self, paths: Collection[str]) -> Floats:
        shared = np.zeros(self._count)
        for path in paths:
            if ages := self._by_path.get(path):
                shared[ages] += 1 / (len(ages) + 2)
        return np.sqrt(self._by_file(shared) / (len(paths) or 1))

    def _by_file(self, by_task: Floats) -> Floats:
        spread = (by_task * self._path_norms)[self._ages]
        return np.bincount(self._files, spread, len(self.paths) + 1).astype(float)


class Scores(NamedTuple):
    history: History
    values: Floats

    def best(self) -> list[str]:
        numbers = np.argsort(-self.values)[:BEST_FILES]
        return [self.history.paths[number] for number in numbers if self.values[number] > 0]

    def of(self, paths: Sequence[str]) -> Floats:
        return self.values[[self.history.numbers.get(path, -1) for path in paths]]


def scores(
    commits: History, turns: History, terms: Mapping[str, float], in_focus: Collection[str]
) -> dict[str, Scores]:
    """By signal. `in_focus` are the files that the prompt names or the agent has just touched."""
    return {
        "in similar commits": Scores(commits, relative(commits.similar(terms))),
        "changes together": Scores(commits, commits.together_with(in_focus)),
        "used for similar prompts": Scores(turns, turns.share_of_similar(terms)),
        "used recently": Scores(turns, turns.recent),
    }


def changes(folder: Path) -> frozenset[str]:
    """The files that differ from where the branch began, committed or not."""
    trunks = ["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"]
    trunks += ["refs/heads/main", "refs/heads/master"]
    found = git(folder, "for-each-ref", "--format=%(objectname)", *trunks).decode().split()
    base = git(folder, "merge-base", "HEAD", *found).decode().strip() if found else ""
    listing = git(folder, "diff-index", "--name-only", "--relative", "-z", base or "HEAD", "--")
    listing += git(folder, "ls-files", "--others", "--exclude-standard", "-z")
    paths = os.fsdecode(listing).split("\0")[:-1]
    return frozenset(paths if len(paths) <= MAX_CHANGES else ())


def commits(folder: Path, revision: str = "HEAD", root: str = "") -> list[Task]:
    """With paths from `root`, which is `folder` unless it is given."""
    options = ["--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z"]
    options.append(f"--relative={root}/" if root else "--relative")
    log = git(folder, "log", f"-{MAX_COMMITS}", "--format=%x01%s", *options, revision, "--")
    found = []
    for entry in os.fsdecode(log).split("\x01")[1:]:
        subject, *paths = entry.split("\0")
        found.append(Task.of(subject, [path.lstrip("\n") for path in paths if path]))
    return found
