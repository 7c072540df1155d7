"""Signals from words: how well the question's terms fit a file, its chunks and its names."""

import math
from functools import cached_property
from itertools import islice

import numpy as np

from foreword.code.analysis.forward_index import Role, hashes_of, pairs_of
from foreword.code.ranking.corpus import Corpus
from foreword.code.ranking.matches import TINY, Candidates, Floats, Matches, relative, shares
from foreword.code.ranking.question import Question

MAX_TERMS = 60
MAX_LOOKED_UP = 1000
MAX_PAIRS = 120
HALVING_PAIRS = 24  # a pair this far into the text counts half
TITLE_EMPHASIS = 3.0
COMPOUND_EMPHASIS = 1.5
PROSE_SHARE = 0.8  # of a chunk's score; the rest is for all terms, pasted code's too
MIN_PREFIX = 3
# BM25, with usual lengths in terms in place of averages, so that no edit moves other files' scores.
SATURATION, LENGTH_SHARE = 1.2, 0.6
USUAL_FILE, USUAL_CHUNK = 1000, 100
FIRST_WORDS_SATURATION = 3
# Between 1, where all of a file's chunks add up, and infinity, where only its best counts.
CHUNK_NORM = 4


class Wording:
    """The terms of a question that the index knows, weighed by rarity and emphasis."""

    def __init__(self, corpus: Corpus, question: Question, max_terms: int = MAX_TERMS) -> None:
        self.question = question
        emphasis = dict(islice(question.terms.items(), MAX_LOOKED_UP))
        for term in question.title_terms & emphasis.keys():
            emphasis[term] *= TITLE_EMPHASIS
        self.unknown = [term for term in emphasis if not corpus.count("body", term)]
        missed = sum(emphasis[term] for term in self.unknown)
        self.known_share = 1 - (missed + TINY) / (sum(emphasis.values()) + TINY)
        emphasis |= dict.fromkeys(question.compounds, COMPOUND_EMPHASIS)
        weights = {t: e * corpus.rarity(t) for t, e in emphasis.items() if corpus.count("body", t)}
        self.terms = sorted(weights, key=lambda term: -weights[term])[:max_terms]
        self.emphasis = {term: emphasis[term] for term in self.terms}
        self.weights = shares(np.array([weights[term] for term in self.terms], np.float64))


class WordFit:
    """How a wording fits some candidates."""

    def __init__(self, wording: Wording, candidates: Candidates) -> None:
        self._wording, self._candidates = wording, candidates
        self._matches = Matches(candidates, hashes_of(wording.terms))
        is_prose = [term in wording.question.prose_terms for term in wording.terms]
        self._prose = shares(wording.weights * is_prose)

    @cached_property
    def by_chunk(self) -> Floats:
        chunks = self._candidates.chunks
        weights = PROSE_SHARE * self._prose + (1 - PROSE_SHARE) * self._wording.weights
        return self._matches.by_part(
            Role.BODY, chunks, weights, _damping(chunks.sizes, USUAL_CHUNK)
        )

    @cached_property
    def by_definition(self) -> Floats:
        """High where the question has all of a name, and the name much of the question."""

        def summed(weights: Floats) -> Floats:
            parts = self._candidates.definitions
            in_functions = self._matches.by_part(Role.FUNCTION, parts, weights)
            return in_functions + self._matches.by_part(Role.TYPE, parts, weights)

        weights = self._wording.weights
        covered = np.minimum(summed(np.ones(len(weights))) / self._candidates.name_sizes, 1)
        return np.asarray(summed(weights) * covered**2)

    def by_file(self, weights: Floats) -> Floats:
        counts, chunks = self._matches.counts[Role.BODY], self._candidates.chunks
        damping = _damping(chunks.sum_in_file(chunks.sizes), USUAL_FILE)
        return relative(counts / (counts + damping[:, None]) @ weights)

    def signals(self) -> dict[str, Floats]:
        wording, candidates, counts = self._wording, self._candidates, self._matches.counts
        question, body = wording.question, counts[Role.BODY]
        positions = {term: at for at, term in enumerate(islice(question.terms, MAX_LOOKED_UP), 1)}
        early = shares(wording.weights / [positions.get(term, math.inf) for term in wording.terms])
        pooled = candidates.chunks.sum_in_file(self.by_chunk**CHUNK_NORM) ** (1 / CHUNK_NORM)
        in_name, in_folder = counts[Role.NAME] > 0, counts[Role.FOLDER] > 0
        is_telling = np.array(
            [wording.emphasis[term] >= TITLE_EMPHASIS for term in wording.terms], float
        )
        pairs = gist_pairs = _pairs(candidates, question.sequence)
        if question.gist != question.sequence:
            gist_pairs = _pairs(candidates, question.gist)
        name_prefix, name_whole = _file_names(candidates, wording)
        return {
            "best chunk": candidates.chunks.best_in_file(self.by_chunk),
            "words covered": ((body > 0) | in_name | in_folder) @ wording.weights,
            "words in file": np.log1p((body > 0) @ is_telling),
            "words in names": np.log1p(
                (in_name | (counts[Role.FUNCTION] + counts[Role.TYPE] > 0)) @ is_telling
            ),
            "chunks": relative(pooled),
            "whole file": self.by_file(self._prose),
            "first words": body / (body + FIRST_WORDS_SATURATION) @ early,
            "word pairs": pairs,
            "word pairs of the gist": gist_pairs,
            "definition name": relative(candidates.definitions.best_in_file(self.by_definition)),
            "file name": in_name @ early,
            "whole file name": name_whole,
            "abbreviated file name": name_prefix,
            "folder": relative((in_folder & ~in_name) @ wording.weights),
        }


def _file_names(candidates: Candidates, wording: Wording) -> Floats:
    """File names are often abbreviated, so `config` counts for `configuration`."""
    weights = dict(zip(wording.terms, wording.weights.tolist(), strict=True))
    weights |= dict.fromkeys(wording.unknown[:MAX_TERMS], max(weights.values(), default=1) / 2)
    starts = {t[:n]: w for t, w in weights.items() for n in range(MIN_PREFIX, len(t))}
    near: dict[str, float] = {}
    for part in {part for entry in candidates.entries for part in entry.name.parts}:
        longer = [weights.get(part[:n], 0.0) for n in range(MIN_PREFIX + 1, len(part))]
        if part not in weights and (weight := max([starts.get(part, 0.0), *longer])):
            near[part] = weight
    found = weights.keys() | near.keys()
    rows = [
        (
            sum([near.get(part, 0.0) for part in entry.name.parts]),
            entry.name.term in weights or found.issuperset(entry.name.parts or [""]),
        )
        for entry in candidates.entries
    ]
    return np.array(rows, np.float64).T


def _pairs(candidates: Candidates, sequence: list[str]) -> Floats:
    """Neighbouring words, such as a quoted error's. The rarer here, the more they count."""
    distinct = dict.fromkeys(pairs_of(hashes_of(sequence)).tolist())
    pairs = np.array(list(distinct)[:MAX_PAIRS], np.uint32)
    counts = Matches(candidates, pairs).counts[Role.PAIR]
    files = len(counts) + 1
    rarity = np.log(files / ((counts > 0).sum(axis=0) + 0.5)) / math.log(files)
    weights = rarity / (1 + np.arange(len(pairs)) / HALVING_PAIRS)
    return relative(np.log1p(counts / (counts + 0.5) @ weights))


def _damping(sizes: Floats, usual: int) -> Floats:
    return SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * sizes / usual)
