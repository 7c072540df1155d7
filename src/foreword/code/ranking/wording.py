"""Signals from words: how well the question's terms fit a file, its chunks and its names."""

from collections.abc import Sequence

import numpy as np

from foreword.code.analysis.sketch import Role
from foreword.code.ranking.corpus import Corpus, Entry
from foreword.code.ranking.matches import Floats, Matches
from foreword.code.ranking.question import Question

MAX_TERMS = 80
MAX_LOOKED_UP = 1500
TITLE_EMPHASIS = 2.0
COMPOUND_EMPHASIS = 0.5
MIN_PREFIX = 3
# BM25, with usual lengths in terms in place of averages, so that no edit moves other files' scores.
SATURATION, LENGTH_SHARE = 1.2, 0.6
USUAL_FILE, USUAL_CHUNK = 1000, 100
TINY = 1e-9


class Wording:
    """The terms of a question that the index knows, weighed by rarity and emphasis."""

    def __init__(self, corpus: Corpus, question: Question) -> None:
        self.question = question
        emphasis = dict(list(question.terms.items())[:MAX_LOOKED_UP])
        for term in question.title_terms & emphasis.keys():
            emphasis[term] *= TITLE_EMPHASIS
        weighed = {term: value * corpus.rarity(term) for term, value in emphasis.items()}
        self.unknown = {term: w for term, w in weighed.items() if not corpus.count("body", term)}
        for term in question.compounds:
            emphasis[term] = COMPOUND_EMPHASIS * TITLE_EMPHASIS
            weighed[term] = emphasis[term] * corpus.rarity(term)
        known = [term for term in weighed if corpus.count("body", term)]
        self.terms = sorted(known, key=lambda term: -weighed[term])[:MAX_TERMS]
        self.emphasis = {term: emphasis[term] for term in self.terms}
        self.weights = np.array([weighed[term] for term in self.terms] or [0.0])

    def matches(self, entries: Sequence[Entry]) -> Matches:
        return Matches(entries, self.terms or [""])

    def chunk_scores(self, matches: Matches) -> Floats:
        return matches.chunk_scores(
            Role.BODY, self._shares(), _damping(matches.chunk_sizes, USUAL_CHUNK)
        )

    def name_scores(self, matches: Matches) -> Floats:
        """By chunk, for the names that it defines."""
        shares = self._shares()
        return matches.chunk_scores(Role.DEFINITION, shares) + matches.chunk_scores(
            Role.TYPE, shares
        )

    def signals(self, entries: Sequence[Entry], matches: Matches) -> dict[str, Floats]:
        shares, counts = self._shares(), matches.counts
        in_title = shares * [term in self.question.title_terms for term in self.terms or [""]]
        in_title /= in_title.sum() + TINY
        damping = _damping(matches.sum_in_file(matches.chunk_sizes), USUAL_FILE)[:, None]
        body = counts[Role.BODY] / (counts[Role.BODY] + damping)
        chunks = self.chunk_scores(matches)
        defined = counts[Role.DEFINITION] + counts[Role.TYPE]
        title_chunks = matches.chunk_scores(Role.BODY, in_title, 0.5)
        name_found, name_covered, name_whole = self._names(entries)
        return {
            "file": body @ shares,
            "frequent": counts[Role.BODY] / (counts[Role.BODY] + 10 * damping) @ shares,
            "covered": (counts[Role.BODY] + counts[Role.NAME] + counts[Role.FOLDER] > 0) @ shares,
            "best chunk": matches.best_in_file(chunks),
            "all chunks": matches.sum_in_file(chunks**4) ** 0.25,
            "title in file": body @ in_title,
            "title in chunk": matches.best_in_file(title_chunks),
            "comments": counts[Role.COMMENT] / (counts[Role.COMMENT] + damping) @ shares,
            "defined names": defined / (defined + damping) @ shares,
            "best name": matches.best_in_file(self.name_scores(matches)),
            "type names": (counts[Role.TYPE] > 0) @ shares,
            "imported": (counts[Role.IMPORT] > 0) @ shares,
            "file name": (counts[Role.NAME] > 0) @ shares,
            "title in path": (counts[Role.NAME] + counts[Role.FOLDER] > 0) @ in_title,
            "folder": ((counts[Role.FOLDER] > 0) & (counts[Role.NAME] == 0)) @ shares,
            "name prefix": name_found,
            "name covered": name_covered,
            "name whole": name_whole,
        }

    def _shares(self) -> Floats:
        return np.asarray(self.weights / (self.weights.sum() + TINY))

    def _names(self, entries: Sequence[Entry]) -> Floats:
        """File names are often abbreviated, so `config` counts for `configuration`."""
        shares = dict(zip(self.terms, self._shares().tolist(), strict=False))
        top = max(shares.values(), default=0.0)
        shares |= dict.fromkeys(list(self.unknown)[:MAX_TERMS], top / 2)
        starts = {t[:n]: share for t, share in shares.items() for n in range(MIN_PREFIX, len(t))}
        rows = []
        for entry in entries:
            near = [
                0.0
                if part in shares
                else starts.get(part)
                or max(
                    (shares.get(part[:n], 0) for n in range(MIN_PREFIX + 1, len(part))), default=0
                )
                for part in entry.name_parts
            ]
            found = sum(part in shares for part in entry.name_parts) + sum(map(bool, near))
            covered = found / (len(near) or 1)
            is_whole = entry.name in shares or covered == 1
            rows.append((max(near, default=0), covered, is_whole))
        return np.array(rows, np.float64).T


def _damping(sizes: Floats, usual: int) -> Floats:
    return SATURATION * (1 - LENGTH_SHARE + LENGTH_SHARE * sizes / usual)
