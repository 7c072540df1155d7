"""Ranking what an index has found: for a prompt, for a command, and on the team's server."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from foreword.memory.recall import fitted
from foreword.memory.recall.fitted import Verdict
from foreword.memory.recall.signals import Query
from foreword.memory.records import Memory
from foreword.search.index import Hit


class Match(NamedTuple):
    memory: Memory
    hit: Hit  # which may be in a memory that this one replaced
    verdict: Verdict


def judge(query: Query, text: str, cosine: float | None, background: float = 0) -> Verdict:
    return fitted.load().memory.judge(query.compare(text, cosine, background))


def ranked(
    passed: Iterable[tuple[Hit, Verdict]], load: Callable[[set[int]], Mapping[int, Memory]]
) -> list[Match]:
    """Each memory once, by its best hit, best first.

    `passed` are the hits that passed the caller's gate. `load` is its access rule: it maps the
    index's rows, which are revisions, to the memories that may be given for them.
    """
    best_first = sorted(passed, key=lambda pair: (-pair[1].margin, -pair[0].passage.row.time))
    # Most prompts have no hit left, and so read no memory.
    allowed = load({hit.passage.row.id for hit, _ in best_first}) if best_first else {}
    matches: dict[int, Match] = {}
    for hit, verdict in best_first:
        if memory := allowed.get(hit.passage.row.id):
            matches.setdefault(memory.id, Match(memory, hit, verdict))
    return list(matches.values())
