"""The code that a prompt is about: shown when confident, pointed to when plausible."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foreword.code import semble, targets
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import question, tiers
from foreword.code.ranking.focus import Focus
from foreword.code.ranking.library import Library
from foreword.code.ranking.past_turns import PastTurns
from foreword.code.ranking.question import Question
from foreword.code.ranking.ranker import Ranking
from foreword.context import code_items
from foreword.context.agent import ONE_READ
from foreword.context.turn import Offer, Turn
from foreword.search.model import embed_query

MAX_LINES = {"code": 40, "glimpse": 5, "pointer": 40}
MAX_HELD = 60  # each costs a look at the disk
EXPLAINED = 5  # besides those that pass the gate


class Candidate(NamedTuple):
    chance: float
    ranking: Ranking
    number: int


def offer(turn: Turn) -> Offer:
    asked = question.parse(turn.prompt)
    if not asked.terms:
        return Offer(notes=["the prompt has no word to search code for"])
    if turn.request.settings.engine == "semble":
        return _from_semble(turn)

    ready, notes = targets.snapshots(turn.request, turn.deadline)
    result = Offer(notes=notes)
    rankings = [_rank(turn, snapshot, asked) for snapshot in ready]
    if asked.stands_alone or asked.symbols or asked.mentions:
        # Where the agent holds the answer already, the files that are left may be beside the point.
        rankings = [r for r in rankings if any(map(r.is_match, r.order))]
    candidates = [Candidate(r.chances[number], r, number) for r in rankings for number in r.order]
    candidates.sort(key=lambda c: (c.ranking.on_topic < tiers.TOPIC_CHANCE, -c.chance))
    chosen = _gate(turn, candidates) if candidates else {}
    considered = range(len(chosen) + EXPLAINED) if turn.explain else ()
    for position in sorted({*chosen, *considered[: len(candidates)]}):
        _, ranking, number = candidates[position]
        tier = chosen.get(position, "pointer")
        if hit := ranking.hit(number, MAX_LINES[tier]):
            hit = hit if tier == "code" else replace(hit, signature=None)
            item = code_items.item(turn, ranking.snapshot.root, hit, is_shown=tier != "pointer")
            if position not in chosen:
                result.passed_over.append((item, _why_not(turn, len(chosen), ranking)))
            elif code_items.is_repeat(turn.agent, item, result.items):
                result.passed_over.append((item, "already injected in this session"))
            else:
                result.items.append(item)
    if ready and not candidates:
        result.notes.append("no file has any of the prompt's words")
    return result


def _gate(turn: Turn, candidates: list[Candidate]) -> dict[int, tiers.Tier]:
    best, touched = candidates[0].ranking, turn.agent.touched
    return tiers.choose(
        [
            chance
            for chance, ranking, _ in candidates
            if ranking is best or ranking.on_topic >= tiers.TOPIC_CHANCE
        ],
        [
            f"{ranking.snapshot.root}/{ranking.paths[number]}" in touched
            for _, ranking, number in candidates
        ],
        turn.request.settings.top_k,
        best.situation,
        best.on_topic,
    )


def _rank(turn: Turn, snapshot: Snapshot, asked: Question) -> Ranking:
    request = turn.request
    sources = request.runtime.get(Library).sources(request, snapshot, wait=turn.explain)
    meaning = partial(embed_query, request, turn.prompt)
    ranking = Ranking(sources, asked, meaning, _focus(turn, snapshot.root))
    best = [ranking.paths[number] for number in ranking.order[: request.settings.top_k]]
    request.debug("parsed", path=str(snapshot.root), chunkCount=len(best), files=best)
    return ranking


def _focus(turn: Turn, root: Path) -> Focus:
    agent, request, prefix = turn.agent, turn.request, f"{root}/"
    touches = {
        p[len(prefix) :]: touch for p, touch in agent.touched.items() if p.startswith(prefix)
    }
    is_own = root == request.workspace.root
    return Focus(
        touched={path: max(agent.turn - touch.turn, 1) for path, touch in touches.items()},
        edited=frozenset(path for path, touch in touches.items() if touch.edited),
        held=frozenset(
            path for path in list(touches)[-MAX_HELD:] if agent.holds(prefix + path, ONE_READ)
        ),
        last_prompt="".join(agent.prompts[-2:-1]),
        last_answer=agent.last_answer,
        past_turns=request.runtime.get(PastTurns).of(request) if is_own else Focus().past_turns,
    )


def _why_not(turn: Turn, chosen: int, ranking: Ranking) -> str:
    if chosen == turn.request.settings.top_k:
        return "past topK"
    if ranking.on_topic < tiers.TOPIC_CHANCE:
        return "the prompt seems not to be about this code"
    return "unlikely to be used"


def _from_semble(turn: Turn) -> Offer:
    """Its scores only tell an order, so there is no gate."""
    found, notes = semble.search(
        turn.request, turn.prompt, turn.request.settings.top_k, turn.deadline
    )
    return Offer(
        [code_items.item(turn, root, hit, is_shown=True) for root, hit in found], notes=notes
    )
