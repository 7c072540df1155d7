"""The gate: which of the ranked files get their code shown, which a pointer, and which nothing."""

import math
from collections.abc import Sequence
from typing import Literal

Tier = Literal["code", "glimpse", "pointer"]  # a glimpse is code too, but only a few lines

# Probabilities of use. Code is shown only if one of the best files is likely to be used.
SHOWING_CHANCE = 0.43
MAX_SHOWN = 6
CODE_CHANCE = 0.3
GLIMPSE_CHANCE = 0.03
GLIMPSE_SHARE = 0.1  # of the best chance: beside a file that is nearly sure, a long shot is noise
SPEAKING_CHANCE = 0.04  # of the best file; below it, the block is not worth its frame
POINTER_CHANCE = 0.005
# A prompt that is less likely than this to be about the code gets nothing.
TOPIC_CHANCE = 0.5
# Where a long report points seems surer than it is, so it always gets this many files.
REPORT_WORDS, REPORT_FILES = 25, 5


def choose(
    chances: Sequence[float], is_known: Sequence[bool], top_k: int, word_count: int
) -> dict[int, Tier]:
    """By position in `chances`, which fall. A file that the agent knows of needs no pointer."""
    if not chances or chances[0] < SPEAKING_CHANCE:
        return {}
    is_showing = 1 - math.prod(1 - chance for chance in chances[:MAX_SHOWN]) >= SHOWING_CHANCE
    least = REPORT_FILES if word_count >= REPORT_WORDS else 0
    chosen: dict[int, Tier] = {}
    for number, chance in enumerate(chances):
        if len(chosen) == top_k or (chance < POINTER_CHANCE and len(chosen) >= least):
            break
        if (
            is_showing
            and number < MAX_SHOWN
            and chance >= max(GLIMPSE_CHANCE, GLIMPSE_SHARE * chances[0])
        ):
            chosen[number] = "code" if chance >= CODE_CHANCE else "glimpse"
        elif not is_known[number]:
            chosen[number] = "pointer"
    return chosen
