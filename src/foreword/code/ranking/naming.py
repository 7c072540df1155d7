"""Signals from what a text names outright: symbols, paths and stack frames."""

import math
from collections.abc import Sequence

import numpy as np

from foreword.code.analysis.records import stem_of, symbol_term
from foreword.code.analysis.sketch import Role
from foreword.code.ranking.corpus import Corpus, Entry
from foreword.code.ranking.matches import Floats, Matches
from foreword.code.ranking.question import Mention, Question
from foreword.text import tokens

MAX_MENTIONS = 60
MAX_NAMED_FILES = 20
# A name that more files than this share says too little about any of them.
MAX_NAMESAKES = 6


class Naming:
    def __init__(self, corpus: Corpus, question: Question) -> None:
        self._question = question
        # A symbol that many files define points to each of them less.
        self.symbols = {
            name: sureness / math.sqrt(count)
            for name, sureness in question.symbols.items()
            if (count := corpus.count("symbols", name))
        }
        self.paths: dict[str, float] = {}
        self.places: dict[str, Mention] = {}  # the last with a line, for each file; the latest last
        resolved: dict[str, list[str]] = {}
        for mention in question.mentions:
            if mention.path not in resolved and sum(map(bool, resolved.values())) < MAX_MENTIONS:
                resolved[mention.path] = corpus.resolve(mention.path)
            paths = resolved.get(mention.path, [])
            for path in paths if len(paths) <= MAX_NAMESAKES else ():
                self.paths[path] = max(self.paths.get(path, 0), 1 / len(paths))
                if mention.line:
                    self.places.pop(path, None)
                    self.places[path] = mention

    def named_files(self) -> list[str]:
        paths = list(self.paths)
        half = MAX_NAMED_FILES // 2
        return list(dict.fromkeys([*paths[:half], *paths[-half:], *list(self.places)[-half:]]))

    def signals(self, entries: Sequence[Entry]) -> dict[str, Floats]:
        names = list(self.symbols) or [""]
        weights = np.array([self.symbols.get(name, 0.0) for name in names])
        wholes = [tokens.terms(name)[0] if name.strip("_") else "" for name in names]
        counts = Matches(entries, [*map(symbol_term, names), *wholes]).counts
        defined = (counts[Role.SYMBOL, :, : len(names)] > 0) * weights
        title = self._question.text.lstrip().partition("\n")[0]
        stems = {_flat(name): sure for name, sure in self._question.symbols.items()}
        first = next(iter(self.paths), None)
        # Python lists the innermost frame last, most other languages first.
        frames = list(self.places)
        if any(place.function for place in self.places.values()) or "-> " in self._question.text:
            frames.reverse()
        nearness = {path: 1 / (1 + depth) for depth, path in enumerate(frames)}
        return {
            "defines symbol": defined.max(axis=1),
            "defines symbols": np.log1p(defined.sum(axis=1)),
            "defines title symbol": (defined * [name in title for name in names]).max(axis=1),
            "defines type": (defined * (counts[Role.TYPE, :, len(names) :] > 0)).max(axis=1),
            "uses symbol": np.log1p(
                (np.log1p(counts[Role.BODY, :, len(names) :]) * weights).sum(axis=1)
            ),
            "named as symbol": np.array([stems.get(_flat(stem_of(e.path)), 0.0) for e in entries]),
            "path named": np.array([self.paths.get(entry.path, 0.0) for entry in entries]),
            "path named first": np.array([float(entry.path == first) for entry in entries]),
            "stack frame": np.array([nearness.get(entry.path, 0.0) for entry in entries]),
        }


def _flat(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()
