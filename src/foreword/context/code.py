"""The code that a prompt is about: shown when confident, pointed to when plausible."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import gate, prompt, uses
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.ranker import Ranking
from foreword.code.ranking.signals.history import History
from foreword.code.ranking.signals.session import Session
from foreword.context import code_items
from foreword.context.agent import ONE_READ, Agent
from foreword.context.turn import Item, Offer, Turn
from foreword.core.events import Kind

MAX_LINES = 40
MAX_HELD = 60  # each costs a look at the disk
EXPLAINED = 5  # besides those that pass the gate
OFF_TOPIC = "the prompt seems not to be about this code"
# Hosts give the agent these at the start of a session.
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


class Ranked(NamedTuple):
    ranking: Ranking
    number: int
    judged: gate.Candidate
    shift: float  # by the project's record


def offer(turn: Turn) -> Offer:
    parsed = prompt.parse(turn.prompt, is_plan=turn.event.kind is Kind.PLAN)
    if not parsed.terms:
        return Offer(notes=["the prompt has no word to search code for"])
    if turn.request.settings.engine == "semble":
        return _from_semble(turn)

    ready, notes = turn.sources.targets.snapshots(turn.request, turn.deadline)
    by_tree = [found for snapshot in ready if (found := _rank(turn, snapshot, parsed))]
    ranked = [file for found in by_tree for file in found]
    if len(by_tree) > 1:  # ranks in different trees cannot be compared
        ranked.sort(key=lambda file: (not file.judged.is_named, -file.judged.chance))
    if not ranked:
        return Offer(notes=[*notes, "no file has any of the prompt's words"] if ready else notes)

    top_k = turn.request.settings.top_k
    choose = partial(gate.choose, [file.judged for file in ranked], parsed, top_k)
    items = _items(turn, ranked, tiers := choose())
    seen = [at for at, item in items.items() if code_items.why_needless(turn.agent, item, ())]
    if seen and (revised := choose(seen)) != tiers:
        items = _items(turn, ranked, revised) | {at: items[at] for at in seen}

    result = _news(turn, _with_uses(turn, ranked, items), notes)
    if turn.explain:
        result.passed_over += _runners_up(turn, ranked, items)
    return result


def session_of(agent: Agent, root: str) -> Session:
    prefix = f"{root}/"
    ages = {
        path.removeprefix(prefix): max(agent.turn - touch.turn, 1)
        for path, touch in agent.touched.items()
        if path.startswith(prefix)
    }
    held = [path for path in list(ages)[-MAX_HELD:] if agent.holds(prefix + path, ONE_READ)]
    return Session(
        ages,
        frozenset(held),
        "".join(agent.prompts[-2:-1]),
        agent.last_answer,
        earlier_prompts=max(agent.turn - 1, 0),
    )


def _rank(turn: Turn, snapshot: Snapshot, parsed: Prompt) -> list[Ranked]:
    request, event, root = turn.request, turn.event, snapshot.root
    sources = turn.sources.ranking_sources.sources(request, snapshot, wait=turn.explain)
    is_own = root == request.workspace.root
    record = turn.sources.track_records.of(request, turn.explain) if is_own else None
    folder = os.path.realpath(event.cwd or event.folder)
    session = replace(
        session_of(turn.agent, str(root)),
        folder=folder.removeprefix(f"{root}/") if folder.startswith(f"{root}/") else "",
        changed=sources.changed,
        attaches_mentions=event.attaches_mentions and is_own,
        past_turns=record.turns if record else History(),
    )
    ranking = Ranking(
        sources, parsed, partial(turn.sources.model.embed_query, request, turn.prompt), session
    )
    order = ranking.prediction.order if ranking.paths else []
    best = [ranking.paths[number] for number in order[: request.settings.top_k]]
    turn.debug("parsed", path=str(root), chunkCount=len(best), files=best)
    # Where the agent holds the answer already, the files that are left may be beside the point.
    is_specific = parsed.stands_alone or parsed.symbols or parsed.mentions
    if not order or (is_specific and not any(map(ranking.is_match, order))):
        return []
    if record and not turn.explain:
        record.note(event.time, ranking.forecast())
    shift = record.shift if record else 0.0
    return [
        Ranked(ranking, *pair, shift) for pair in zip(order, ranking.judged(shift), strict=True)
    ]


def _items(turn: Turn, ranked: list[Ranked], tiers: dict[int, gate.Tier]) -> dict[int, Item]:
    items = {}
    for at, tier in tiers.items():
        ranking, number, judged, shift = ranked[at]
        if hit := ranking.hit(number, MAX_LINES, judged.chance):
            hit.why.update(
                {"this project's record": shift} if shift and not judged.is_named else {}
            )
            is_shown = tier == "code" and hit.path not in INSTRUCTION_FILES
            items[at] = code_items.item(turn, ranking.snapshot.root, hit, is_shown)
    return items


def _with_uses(turn: Turn, ranked: list[Ranked], items: dict[int, Item]) -> list[Item]:
    """The uses of a named symbol go before guesses, and replace them if they are what is wanted."""
    ranking = ranked[0].ranking
    if not (found := uses.find(ranking.reader, ranking.query)):
        return list(items.values())
    named = [item for at, item in items.items() if ranked[at].judged.is_named]
    using = [code_items.uses_item(turn, ranking.snapshot, file, named) for file in found]
    guesses = [] if ranking.query.prompt.wants_uses else items.values()
    wanted = [*named, *(item for item in using if item)]
    wanted += [item for item in guesses if all(item.path != other.path for other in wanted)]
    paths, top_k = list(dict.fromkeys(item.path for item in wanted)), turn.request.settings.top_k
    kept = [item for item in wanted if item.path in paths[:top_k]]
    if more := sum(item.path in paths[top_k:] for item in using if item):
        kept[-1] = replace(kept[-1], text=f"{kept[-1].text}\nIt is used in {more} more file(s).")
    return kept


def _news(turn: Turn, items: Iterable[Item], notes: list[str]) -> Offer:
    result = Offer(notes=notes)
    for item in items:
        if reason := code_items.why_needless(turn.agent, item, result.items):
            result.passed_over.append((item, reason))
        else:
            result.items.append(item)
    return result


def _runners_up(
    turn: Turn, ranked: list[Ranked], chosen: Collection[int]
) -> list[tuple[Item, str]]:
    others = [at for at in range(len(ranked)) if at not in chosen][:EXPLAINED]
    reason = "past topK" if len(chosen) == turn.request.settings.top_k else "unlikely to be used"
    items = _items(turn, ranked, dict.fromkeys(others, "pointer"))
    return [(item, reason if ranked[at].judged.chance else OFF_TOPIC) for at, item in items.items()]


def _from_semble(turn: Turn) -> Offer:
    """Its scores only tell an order, so there is no gate."""
    top_k = turn.request.settings.top_k
    found, notes = turn.sources.semble.for_prompt(turn.request, turn.prompt, top_k, turn.deadline)
    items = [code_items.item(turn, root, hit, is_shown=True) for root, hit in found]
    return _news(turn, items, notes)
