"""The code that a prompt is about: shown when confident, pointed to when plausible."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from foreword.code import semble, targets
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import gate, prompt
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.ranker import Ranking
from foreword.code.ranking.signals.past_turns import PastTurns
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.sources import SourceLoader
from foreword.context import code_items
from foreword.context.agent import ONE_READ
from foreword.context.turn import Item, Offer, Turn
from foreword.search.model import embed_query

MAX_LINES = {"code": 40, "glimpse": 4, "pointer": 40}
MAX_HELD = 60  # each costs a look at the disk
EXPLAINED = 5  # besides those that pass the gate
OFF_TOPIC = "the prompt seems not to be about this code"


class Candidate(NamedTuple):
    chance: float
    ranking: Ranking
    number: int

    @property
    def is_on_topic(self) -> bool:
        return self.ranking.prediction.on_topic >= gate.TOPIC_CHANCE


def offer(turn: Turn) -> Offer:
    parsed = prompt.parse(turn.prompt)
    if not parsed.terms:
        return Offer(notes=["the prompt has no word to search code for"])
    if turn.request.settings.engine == "semble":
        return _from_semble(turn)

    ready, notes = targets.snapshots(turn.request, turn.deadline)
    candidates = [found for snapshot in ready for found in _rank(turn, snapshot, parsed)]
    if not candidates:
        return Offer(notes=[*notes, "no file has any of the prompt's words"] if ready else notes)
    candidates.sort(key=lambda candidate: (not candidate.is_on_topic, -candidate.chance))

    tiers = _gate(turn, candidates)
    items = _items(turn, candidates, tiers)
    seen = [at for at, item in items.items() if code_items.why_needless(turn.agent, item, ())]
    if seen and (revised := _gate(turn, candidates, seen)) != tiers:
        items = _items(turn, candidates, revised) | {at: items[at] for at in seen}

    result = _news(turn, items.values(), notes)
    if turn.explain:
        result.passed_over += _runners_up(turn, candidates, items)
    return result


def _rank(turn: Turn, snapshot: Snapshot, parsed: Prompt) -> list[Candidate]:
    request = turn.request
    sources = request.runtime.get(SourceLoader).sources(request, snapshot, wait=turn.explain)
    embed = partial(embed_query, request, turn.prompt)
    ranking = Ranking(sources, parsed, embed, _session(turn, snapshot.root))
    order = ranking.prediction.order if ranking.paths else []
    best = [ranking.paths[number] for number in order[: request.settings.top_k]]
    request.debug("parsed", path=str(snapshot.root), chunkCount=len(best), files=best)
    # Where the agent holds the answer already, the files that are left may be beside the point.
    is_specific = parsed.stands_alone or parsed.symbols or parsed.mentions
    if is_specific and not any(map(ranking.is_match, order)):
        return []
    return [Candidate(ranking.prediction.chances[number], ranking, number) for number in order]


def _session(turn: Turn, root: Path) -> Session:
    agent, request, prefix = turn.agent, turn.request, f"{root}/"
    ages = {
        path.removeprefix(prefix): max(agent.turn - touch.turn, 1)
        for path, touch in agent.touched.items()
        if path.startswith(prefix)
    }
    held = [path for path in list(ages)[-MAX_HELD:] if agent.holds(prefix + path, ONE_READ)]
    session = Session(ages, frozenset(held), "".join(agent.prompts[-2:-1]), agent.last_answer)
    if root != request.workspace.root:
        return session
    return replace(session, past_turns=request.runtime.get(PastTurns).of(request))


def _gate(
    turn: Turn, candidates: list[Candidate], seen: Collection[int] = ()
) -> dict[int, gate.Tier]:
    best = candidates[0].ranking
    chances = [c.chance for c in candidates if c.ranking is best or c.is_on_topic]
    touched = [
        at
        for at, (_, ranking, number) in enumerate(candidates)
        if f"{ranking.snapshot.root}/{ranking.paths[number]}" in turn.agent.touched
    ]
    top_k = turn.request.settings.top_k
    return gate.choose(chances, best.features, best.prediction.on_topic, top_k, touched, seen)


def _items(turn: Turn, candidates: list[Candidate], tiers: dict[int, gate.Tier]) -> dict[int, Item]:
    items = {}
    for at, tier in tiers.items():
        _, ranking, number = candidates[at]
        if hit := ranking.hit(number, MAX_LINES[tier]):
            hit = hit if tier == "code" else replace(hit, signature=None)
            items[at] = code_items.item(turn, ranking.snapshot.root, hit, tier != "pointer")
    return items


def _news(turn: Turn, items: Iterable[Item], notes: list[str]) -> Offer:
    result = Offer(notes=notes)
    for item in items:
        if reason := code_items.why_needless(turn.agent, item, result.items):
            result.passed_over.append((item, reason))
        else:
            result.items.append(item)
    return result


def _runners_up(
    turn: Turn, candidates: list[Candidate], chosen: Collection[int]
) -> list[tuple[Item, str]]:
    others = [at for at in range(len(candidates)) if at not in chosen][:EXPLAINED]
    reason = "past topK" if len(chosen) == turn.request.settings.top_k else "unlikely to be used"
    items = _items(turn, candidates, dict.fromkeys(others, "pointer"))
    return [
        (item, reason if candidates[at].is_on_topic else OFF_TOPIC) for at, item in items.items()
    ]


def _from_semble(turn: Turn) -> Offer:
    """Its scores only tell an order, so there is no gate."""
    top_k = turn.request.settings.top_k
    found, notes = semble.search(turn.request, turn.prompt, top_k, turn.deadline)
    items = [code_items.item(turn, root, hit, is_shown=True) for root, hit in found]
    return _news(turn, items, notes)
