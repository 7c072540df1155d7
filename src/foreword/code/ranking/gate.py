"""The gate: which of the ranked files get their code shown, which a pointer, and which nothing."""

import math
from collections.abc import Collection, Sequence
from typing import Literal

from foreword.code.ranking.model import Features, is_named

Tier = Literal["code", "glimpse", "pointer"]  # a glimpse is code too, but only a few lines

# A prompt that is less likely than this to be about the code gets nothing.
TOPIC_CHANCE = 0.5
PLAINLY_TOPIC_CHANCE = 0.95
SHORT_WORDS = 20

# The rest are probabilities of use. Code is shown if one of the best files is likely to be used.
MAX_SHOWN = 8
SHOWING_CHANCE = 0.465
ANSWERING_CHANCE = 0.22  # the same, for a direct question
CODE_CHANCE, BEST_CODE_CHANCE = 0.5, 0.3  # for more than a glimpse
SPEAKING_CHANCE = 0.05  # of the best file; below it, the block is not worth its frame
MIN_CHANCE = 0.018
# Of the best chance: beside a file that is nearly sure, a long shot is noise.
MIN_SHARE = 0.025
GLIMPSE_CHANCE, GLIMPSE_SHARE = 0.05, 0.1  # the same two, for code rather than a pointer
# Where an issue points seems surer than it is, so it always gets this many files.
ISSUE_FILES = 5


def choose(
    chances: Sequence[float],
    features: Features,
    on_topic: float,
    top_k: int,
    touched: Collection[int] = (),
    seen: Collection[int] = (),
) -> dict[int, Tier]:
    """Files are known by their position in `chances`, which fall.

    One that the agent has `touched` needs no pointer. One whose lines it has `seen` is no reason to
    show the rest.
    """
    owed = ISSUE_FILES if features["issue"] else 0
    if on_topic < TOPIC_CHANCE or (chances[0] < SPEAKING_CHANCE and not owed):
        return {}
    is_direct = _is_direct(chances, features, on_topic)
    unseen = [chance for at, chance in enumerate(chances[:MAX_SHOWN]) if at not in seen]
    any_used = 1 - math.prod(1 - chance for chance in unseen)
    is_showing = any_used >= (ANSWERING_CHANCE if is_direct else SHOWING_CHANCE)
    least = max(MIN_CHANCE, MIN_SHARE * chances[0])
    least_shown = max(GLIMPSE_CHANCE, GLIMPSE_SHARE * chances[0])
    chosen: dict[int, Tier] = {}
    for at, chance in enumerate(chances):
        if len(chosen) == top_k or (chance < least and len(chosen) >= owed):
            break
        if is_showing and at < MAX_SHOWN and chance >= least_shown:
            is_answer = at == 0 and (is_direct or chance >= BEST_CODE_CHANCE)
            chosen[at] = "code" if is_answer or chance >= CODE_CHANCE else "glimpse"
        elif at not in touched:
            chosen[at] = "pointer"
    return chosen


def _is_direct(chances: Sequence[float], features: Features, on_topic: float) -> bool:
    """A short prompt that is plainly about the code, or that names one file or its symbol."""
    is_plain = on_topic >= PLAINLY_TOPIC_CHANCE and not features["follow-up"]
    is_exact = is_named(features) and chances[0] > 2 * sum(chances[1:MAX_SHOWN])
    return features["words"] < math.log1p(SHORT_WORDS) and (is_plain or is_exact)
