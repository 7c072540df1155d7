"""Signals from words: how well the question's terms fit a file, its chunks and its names."""

import math
from itertools import islice

import numpy as np

from foreword.code.analysis.sketch import Role, hashes_of, pairs_of
from foreword.code.ranking.corpus import Corpus
from foreword.code.ranking.matches import TINY, Candidates, Floats, Matches, relative, shares
from foreword.code.ranking.question import Question
from foreword.text import tokens

MAX_TERMS = 60
MAX_LOOKED_UP = 1000
MAX_PAIRS = 120
HALVING_PAIRS = 24  # a pair this far into the text counts half
TITLE_EMPHASIS = 3.0
COMPOUND_EMPHASIS = 1.5
MIN_PREFIX = 3
# BM25, with usual lengths in terms in place of averages, so that no edit moves other files' scores.
SATURATION, LENGTH_SHARE = 1.2, 0.6
USUAL_FILE, USUAL_CHUNK = 1000, 100
# Between 1, where all of a file's chunks add up, and infinity, where only its best counts.
CHUNK_NORM = 4


class Wording:
    """The terms of a question that the index knows, weighed by rarity and emphasis."""

    def __init__(self, corpus: Corpus, question: Question, max_terms: int = MAX_TERMS) -> None:
        self._question = question
        emphasis = dict(islice(question.terms.items(), MAX_LOOKED_UP))
        for term in question.title_terms & emphasis.keys():
            emphasis[term] *= TITLE_EMPHASIS
        self._unknown = [term for term in emphasis if not corpus.count("body", term)]
        self.known_share = 1 - (sum(map(emphasis.__getitem__, self._unknown)) + TINY) / (
            sum(emphasis.values()) + TINY
        )
        emphasis |= dict.fromkeys(question.compounds, COMPOUND_EMPHASIS)
        weights = {t: e * corpus.rarity(t) for t, e in emphasis.items() if corpus.count("body", t)}
        self.terms = sorted(weights, key=lambda term: -weights[term])[:max_terms]
        self.emphasis = {term: emphasis[term] for term in self.terms}
        self.weights = shares(np.array([weights[term] for term in self.terms], np.float64))
        self._hashes = hashes_of(self.terms)

    def matches(self, candidates: Candidates) -> Matches:
        return Matches(candidates, self._hashes)

    def chunk_scores(self, candidates: Candidates, matches: Matches, weights: Floats) -> Floats:
        damping = _damping(candidates.chunks.sizes, USUAL_CHUNK)
        return matches.by_part(Role.BODY, candidates.chunks, weights, damping)

    def file_scores(self, candidates: Candidates, matches: Matches, weights: Floats) -> Floats:
        counts = matches.counts[Role.BODY]
        damping = _damping(candidates.chunks.sum_in_file(candidates.chunks.sizes), USUAL_FILE)
        return counts / (counts + damping[:, None]) @ weights

    def definition_scores(self, candidates: Candidates, matches: Matches) -> Floats:
        """High where the question has all of a name, and the name much of the question."""

        def summed(weights: Floats) -> Floats:
            parts = candidates.definitions
            in_functions = matches.by_part(Role.FUNCTION, parts, weights)
            return in_functions + matches.by_part(Role.TYPE, parts, weights)

        covered = np.minimum(summed(np.ones(len(self.terms))) / candidates.name_sizes, 1)
        return np.asarray(summed(self.weights) * covered**2)

    def signals(self, candidates: Candidates) -> dict[str, Floats]:
        matches = self.matches(candidates)
        counts, question = matches.counts, self._question
        prose = shares(self.weights * [term in question.prose_terms for term in self.terms])
        positions = {term: at for at, term in enumerate(islice(question.terms, MAX_LOOKED_UP), 1)}
        early = shares(self.weights / [positions.get(term, math.inf) for term in self.terms])
        chunks = self.chunk_scores(candidates, matches, 0.8 * prose + 0.2 * self.weights)
        pooled = candidates.chunks.sum_in_file(chunks**CHUNK_NORM) ** (1 / CHUNK_NORM)
        in_name, in_folder = counts[Role.NAME] > 0, counts[Role.FOLDER] > 0
        definitions = self.definition_scores(candidates, matches)
        pairs = _pairs(candidates, question.sequence)
        name_prefix, name_whole = self._names(candidates)
        return {
            "best chunk": candidates.chunks.best_in_file(chunks),
            "words covered": ((counts[Role.BODY] > 0) | in_name | in_folder) @ self.weights,
            "chunks": relative(pooled),
            "whole file": relative(self.file_scores(candidates, matches, prose)),
            "first words": counts[Role.BODY] / (counts[Role.BODY] + 3) @ early,
            "word pairs": pairs,
            "word pairs of the gist": pairs
            if question.gist == question.sequence
            else _pairs(candidates, question.gist),
            "definition name": relative(candidates.definitions.best_in_file(definitions)),
            "file name": in_name @ early,
            "whole file name": name_whole,
            "abbreviated file name": name_prefix,
            "folder": relative((in_folder & ~in_name) @ self.weights),
        }

    def _names(self, candidates: Candidates) -> Floats:
        """File names are often abbreviated, so `config` counts for `configuration`."""
        weights = dict(zip(self.terms, self.weights.tolist(), strict=True))
        weights |= dict.fromkeys(self._unknown[:MAX_TERMS], max(weights.values(), default=1) / 2)
        starts = {t[:n]: w for t, w in weights.items() for n in range(MIN_PREFIX, len(t))}
        near: dict[str, float] = {}
        for part in {part for entry in candidates.entries for part in entry.name_parts}:
            longer = [weights.get(part[:n], 0.0) for n in range(MIN_PREFIX + 1, len(part))]
            if part not in weights and (weight := max([starts.get(part, 0.0), *longer])):
                near[part] = weight
        found = weights.keys() | near.keys()
        rows = [
            (
                sum([near.get(part, 0.0) for part in entry.name_parts]),
                entry.name in weights or found.issuperset(entry.name_parts or [""]),
            )
            for entry in candidates.entries
        ]
        return np.array(rows, np.float64).T


def _pairs(candidates: Candidates, sequence: list[str]) -> Floats:
    """Neighbouring words, such as a quoted error's. The rarer here, the more they count."""
    telling = np.array([term not in tokens.STOP_TERMS for term in sequence], bool)
    hashes = hashes_of(sequence)
    pairs = pairs_of(hashes)[telling[:-1] & telling[1:]]
    pairs = np.array(list(dict.fromkeys(pairs.tolist()))[:MAX_PAIRS], np.uint32)
    counts = Matches(candidates, pairs).counts[Role.PAIR]
    files = len(counts) + 1
    rarity = np.log(files / ((counts > 0).sum(axis=0) + 0.5)) / math.log(files)
    weights = rarity / (1 + np.arange(len(pairs)) / HALVING_PAIRS)
    return relative(np.log1p(counts / (counts + 0.5) @ weights))


def _damping(sizes: Floats, usual: int) -> Floats:
    return SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * sizes / usual)
