"""The measures, shared by the harnesses and by cross-validation."""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from benchmarks.ranking.sets import Target

CUTOFF = 10
MAX_RESULT_LINES = 150


class Outcome(NamedTuple):
    """Of one prompt in a session."""

    named: Sequence[str]
    shown: Sequence[str]
    used: Collection[str]
    needed: Collection[str]
    read: Mapping[str, float]  # the share of each file's shown lines


def ndcg(results: Sequence[Target], targets: Sequence[Target]) -> float:
    """Each target counts once, at the first result that overlaps it."""
    ranks = {
        next((rank for rank, found in enumerate(results[:CUTOFF]) if overlaps(found, target)), None)
        for target in targets
    }
    gain = sum(1 / math.log2(rank + 2) for rank in ranks if rank is not None)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(targets), CUTOFF)))


def overlaps(found: Target, target: Target) -> bool:
    if found.path != target.path or found.lines is None:
        return found.path == target.path
    (first, last), (low, high) = found.lines, target.lines or found.lines
    return last - first < MAX_RESULT_LINES and first <= high and low <= last


def first_and_in_five(pairs: Sequence[tuple[Sequence[str], str]]) -> dict[str, float]:
    """Of the files that were named, in order, and the right one."""
    return {
        "first": fmean(wanted in named[:1] for named, wanted in pairs),
        "in five": fmean(wanted in named[:5] for named, wanted in pairs),
    }


def of_sessions(outcomes: Sequence[Outcome]) -> dict[str, float]:
    needy = [outcome for outcome in outcomes if outcome.needed]
    replies = [[path in o.used for path in o.named] for o in outcomes if o.named] or [[False]]
    return {
        "named": fmean(not set(o.named).isdisjoint(o.needed) for o in needy),
        "shown": fmean(not set(o.shown).isdisjoint(o.needed) for o in needy),
        "on target": fmean(map(any, replies)),
        "items used": fmean(is_used for reply in replies for is_used in reply),
        "lines used": fmean([o.read.get(path, 0) for o in outcomes for path in o.shown] or [0]),
    }
