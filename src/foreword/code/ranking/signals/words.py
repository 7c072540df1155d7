"""Signals from words: how well a query's terms fit a file's text and its names."""

import math
from functools import cached_property

import numpy as np

from foreword.code.analysis.forward_index import Role, hashes_of, pairs_of
from foreword.code.ranking.query import TITLE_EMPHASIS, Query
from foreword.code.ranking.signals import Floats, Signals, relative, shares
from foreword.code.ranking.signals.files import name_of
from foreword.code.ranking.signals.postings import Candidates, Matches

# BM25, with a usual length in terms in place of the average, so that no edit moves other scores.
K1, B, USUAL_CHUNK = 1.2, 0.6, 100
PROSE_SHARE = 0.8  # of a chunk's score; the rest is for all terms, pasted code's too
FIRST_WORDS_K1 = 3
# Between 1, where all of a file's chunks add up, and infinity, where only its best counts.
CHUNK_NORM = 4
MAX_PAIRS = 120
HALVING_PAIRS = 24  # a pair this far into the text counts half
MIN_PREFIX = 3
MAX_UNKNOWN = 60


class WordMatches:
    def __init__(self, query: Query, candidates: Candidates) -> None:
        self.query, self._candidates = query, candidates
        self._matches = Matches(candidates, hashes_of(query.terms))

    @cached_property
    def by_chunk(self) -> Floats:
        query, chunks = self.query, self._candidates.chunks
        prose = shares(query.weights * [term in query.prompt.prose_terms for term in query.terms])
        weights = PROSE_SHARE * prose + (1 - PROSE_SHARE) * query.weights
        damping = K1 * (1 - B + B * chunks.sizes / USUAL_CHUNK)
        return self._matches.by_unit(Role.BODY, chunks, weights, damping)

    @cached_property
    def by_definition(self) -> Floats:
        """High where the query has all of a name, and the name much of the query."""

        def summed(weights: Floats) -> Floats:
            units = self._candidates.definitions
            in_functions = self._matches.by_unit(Role.FUNCTION, units, weights)
            return in_functions + self._matches.by_unit(Role.TYPE, units, weights)

        weights = self.query.weights
        covered = np.minimum(summed(np.ones(len(weights))) / self._candidates.name_sizes, 1)
        return np.asarray(summed(weights) * covered**2)

    def most_key_words(self, *roles: Role) -> int:
        """How many of the title's words any one file has in these roles."""
        is_key = np.array(list(self.query.emphasis.values())) >= TITLE_EMPHASIS
        return int((self._matches.counts[list(roles)].any(axis=0) & is_key).sum(axis=1).max())

    def signals(self) -> Signals:
        query, candidates, counts = self.query, self._candidates, self._matches.counts
        prompt, body = query.prompt, counts[Role.BODY]
        in_name, in_folder = counts[Role.NAME] > 0, counts[Role.FOLDER] > 0
        positions = {term: at for at, term in enumerate(prompt.terms, 1)}
        early = shares(query.weights / [positions.get(term, math.inf) for term in query.terms])
        pooled = candidates.chunks.sum_in_file(self.by_chunk**CHUNK_NORM) ** (1 / CHUNK_NORM)
        abbreviated, whole_name = _file_names(candidates, query)
        return {
            "words in best chunk": candidates.chunks.best_in_file(self.by_chunk),
            "words in all chunks": relative(pooled),
            "share of words found": ((body > 0) | in_name | in_folder) @ query.weights,
            "first words found": body / (body + FIRST_WORDS_K1) @ early,
            "phrases of title or error": phrases(candidates, prompt.headline),
            "words in definition name": relative(
                candidates.definitions.best_in_file(self.by_definition)
            ),
            "words in file name": in_name @ early,
            "whole file name": whole_name,
            "abbreviated file name": abbreviated,
            "words in folder name": relative((in_folder & ~in_name) @ query.weights),
        }


def phrases(candidates: Candidates, sequence: list[str]) -> Floats:
    """Pairs of neighbouring words, such as a quoted error's. The rarer, the more they count."""
    distinct = dict.fromkeys(pairs_of(hashes_of(sequence)).tolist())
    pairs = np.array(list(distinct)[:MAX_PAIRS], np.uint32)
    counts = candidates.first_counts(pairs, Role.PAIR)
    files = len(counts) + 1
    rarity = np.log(files / ((counts > 0).sum(axis=0) + 0.5)) / math.log(files)
    weights = rarity / (1 + np.arange(len(pairs)) / HALVING_PAIRS)
    return relative(np.log1p(counts / (counts + 0.5) @ weights))


def _file_names(candidates: Candidates, query: Query) -> Floats:
    """File names are often abbreviated, so `config` counts for `configuration`."""
    names = list(map(name_of, candidates.paths))
    weights = dict(zip(query.terms, query.weights.tolist(), strict=True))
    weights |= dict.fromkeys(query.unknown[:MAX_UNKNOWN], max(weights.values(), default=1) / 2)
    starts = {t[:n]: w for t, w in weights.items() for n in range(MIN_PREFIX, len(t))}
    near: dict[str, float] = {}
    for part in {part for name in names for part in name.parts} - weights.keys():
        longer = [weights.get(part[:n], 0.0) for n in range(MIN_PREFIX + 1, len(part))]
        if weight := max([starts.get(part, 0.0), *longer]):
            near[part] = weight
    found = weights.keys() | near.keys()
    abbreviated = [sum([near.get(part, 0.0) for part in name.parts]) for name in names]
    whole = [name.term in weights or found.issuperset(name.parts or [""]) for name in names]
    return np.array([abbreviated, whole], np.float64)
