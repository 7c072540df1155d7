"""Signals from what a text names outright: symbols, paths and stack frames."""

import math

import numpy as np

from foreword.code.analysis.forward_index import Role, hashes_of
from foreword.code.analysis.records import symbol_term
from foreword.code.ranking.corpus import MAX_NAMESAKES, Corpus
from foreword.code.ranking.matches import Candidates, Floats, Matches, relative
from foreword.code.ranking.question import Mention, Question
from foreword.text import tokens

MAX_MENTIONS = 60
MAX_NAMED_FILES = 20


class Naming:
    def __init__(self, corpus: Corpus, question: Question) -> None:
        self._question = question
        # A symbol that many files define points to each of them less.
        self.symbols = {
            name: sureness / math.sqrt(count)
            for name, sureness in question.symbols.items()
            if (count := corpus.count("symbols", symbol_term(name)))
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

    def index_terms(self, boost: float = 1) -> dict[str, float]:
        return {symbol_term(name): boost * weight for name, weight in self.symbols.items()}

    def named_files(self) -> list[str]:
        paths = list(self.paths)
        half = MAX_NAMED_FILES // 2
        return list(dict.fromkeys([*paths[:half], *paths[-half:], *list(self.places)[-half:]]))

    def definition_scores(self, candidates: Candidates) -> Floats:
        weights = np.array([self._question.symbols[name] for name in self.symbols], np.float64)
        matches = Matches(candidates, hashes_of(map(symbol_term, self.symbols)))
        return matches.by_part(Role.SYMBOL, candidates.definitions, weights)

    def signals(self, candidates: Candidates) -> dict[str, Floats]:
        names, weights = list(self.symbols), np.array(list(self.symbols.values()), np.float64)
        wholes = ["".join(tokens.terms(name)[:1]) for name in names]
        exact = Matches(candidates, hashes_of([*map(symbol_term, names), *wholes]))
        defined = (exact.counts[Role.SYMBOL, :, : len(names)] > 0) * weights
        as_type = exact.counts[Role.TYPE, :, len(names) :] > 0
        uses = np.log1p(exact.counts[Role.BODY, :, len(names) :]) @ weights
        parts = candidates.definitions
        sizes = exact.by_part(Role.SYMBOL, parts, np.tile(weights, 2)) * np.log1p(parts.sizes)
        stems = {
            name.replace("_", "").lower(): sure for name, sure in self._question.symbols.items()
        }
        # Python lists the innermost frame last, most other languages first.
        frames = list(self.places)
        if "most recent call last" in self._question.text or "\nE  " in self._question.text:
            frames.reverse()
        nearness = {path: 1 / (1 + depth) for depth, path in enumerate(frames)}
        return {
            "defines symbol": np.log1p(defined.sum(axis=1)),
            "defines type": (defined * as_type).max(axis=1, initial=0),
            "size of definition": relative(parts.best_in_file(sizes)),
            "uses symbol": np.log1p(uses),
            "named after symbol": np.array(
                [stems.get(e.name.flat, 0.0) for e in candidates.entries]
            ),
            "path named": np.array([self.paths.get(path, 0.0) for path in candidates.paths]),
            "stack frame": np.array([nearness.get(path, 0.0) for path in candidates.paths]),
        }
