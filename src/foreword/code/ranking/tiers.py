"""The gate: which of the ranked files get their code shown, which a pointer, and which nothing."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

Tier = Literal["code", "glimpse", "pointer"]  # a glimpse is code too, but only a few lines

# A prompt that is less likely than this to be about the code gets nothing.
TOPIC_CHANCE = 0.5
PLAINLY_TOPIC_CHANCE = 0.95

# The rest are probabilities of use. Code is shown if one of the best files is likely to be used.
MAX_SHOWN = 8
SHOWING_CHANCE = 0.51
ANSWERING_CHANCE = 0.22  # the same, for a short prompt that is plainly about the code, or exact
EXACT = 0.69  # the signal for a name that is surely code, and that one file defines
CODE_CHANCE = 0.5
GLIMPSE_CHANCE = 0.035
GLIMPSE_SHARE = 0.1  # of the best chance: beside a file that is nearly sure, a long shot is noise
SPEAKING_CHANCE = 0.05  # of the best file; below it, the block is not worth its frame
POINTER_CHANCE, POINTER_SHARE = 0.018, 0.025
# Where a long report points seems surer than it is, so it always gets this many files.
REPORT_WORDS, REPORT_FILES = 20, 5


def choose(
    chances: Sequence[float],
    is_known: Sequence[bool],
    top_k: int,
    situation: Mapping[str, float],
    on_topic: float,
) -> dict[int, Tier]:
    """By position in `chances`, which fall. A file that the agent knows of needs no pointer."""
    if on_topic < TOPIC_CHANCE or chances[0] < SPEAKING_CHANCE:
        return {}
    is_report = situation["words"] >= math.log1p(REPORT_WORDS)
    is_plain = on_topic >= PLAINLY_TOPIC_CHANCE and not (is_report or situation["later turn"])
    any_used = 1 - math.prod(1 - chance for chance in chances[:MAX_SHOWN])
    is_named = max(situation["has symbol"], situation["has path"]) >= EXACT
    is_exact = is_named and not is_report and chances[0] > 2 * sum(chances[1:MAX_SHOWN])
    is_showing = any_used >= (ANSWERING_CHANCE if is_plain or is_exact else SHOWING_CHANCE)
    chosen: dict[int, Tier] = {}
    for number, chance in enumerate(chances):
        is_owed = is_report and len(chosen) < REPORT_FILES
        if len(chosen) == top_k or (
            chance < max(POINTER_CHANCE, POINTER_SHARE * chances[0]) and not is_owed
        ):
            break
        is_near_best = chance >= max(GLIMPSE_CHANCE, GLIMPSE_SHARE * chances[0])
        if is_showing and number < MAX_SHOWN and is_near_best:
            chosen[number] = "code" if chance >= CODE_CHANCE or number == 0 else "glimpse"
        elif not is_known[number]:
            chosen[number] = "pointer"
    return chosen
