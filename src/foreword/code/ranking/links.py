"""Signals from how files refer to each other."""

import math
from collections.abc import Mapping

import numpy as np

from foreword.code.analysis.forward_index import Role, hashes_of
from foreword.code.ranking.corpus import Corpus
from foreword.code.ranking.matches import Candidates, Floats, Matches, relative, shares

# How much more the best-worded candidates' references count than the others'.
SHARPNESS = 8


def signals(
    corpus: Corpus, candidates: Candidates, known: Mapping[str, Floats]
) -> dict[str, Floats]:
    """`known` has the signals from words and traits."""
    entries = candidates.entries
    fit = relative(known["chunks"] + known["whole file"] + known["file name"])
    mentions = Matches(candidates, hashes_of(e.name.term for e in entries)).counts[Role.BODY] > 0
    np.fill_diagonal(mentions, False)
    rarity = np.array([corpus.rarity(entry.name.term) for entry in entries]) / math.log(
        corpus.size + 2
    )
    tested: dict[str, float] = {}
    for at in np.flatnonzero(known["test"]).tolist():
        tested[entries[at].name.subject] = max(
            fit[at] ** 2, tested.get(entries[at].name.subject, 0)
        )
    return {
        "imported": np.log1p([corpus.count("imports", entry.name.term) for entry in entries]),
        "common name": np.log1p([corpus.count("title", entry.name.term) for entry in entries]),
        "mentioned by the best": shares(np.exp(SHARPNESS * fit)) @ mentions * rarity,
        "its test fits": np.array([tested.get(e.name.subject, 0) for e in entries])
        * (1 - known["test"]),
    }
