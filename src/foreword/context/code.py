"""The code that a prompt is about: shown when confident, pointed to when plausible."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from foreword.code.engines import Entry, Question, Shortlist
from foreword.code.ranking import gate, prompt
from foreword.code.ranking.signals.session import Session
from foreword.context import code_items
from foreword.context.agent import ONE_READ, Agent
from foreword.context.turn import INSTRUCTION_FILES, Item, Offer, Turn
from foreword.core.events import Kind

MAX_CHECKED = 60  # touched files that may still be in the context; each costs a look at the disk
EXPLAINED = 5  # besides those that pass the gate
PAST_TOP_K = "other files ranked higher, and topK allows no more"
OFF_TOPIC = "the prompt seems not to be about this code"


def offer(turn: Turn) -> Offer:
    request, event = turn.request, turn.event
    parsed = prompt.parse(turn.prompt, is_plan=event.kind is Kind.PLAN)
    if not parsed.terms:
        return Offer(notes=["the prompt has no word to search code for"])
    session_in = partial(_session_in, turn)
    question = Question(turn.prompt, parsed, event.time, turn.deadline, session_in, turn.explain)
    found = turn.sources.code.engine(request).shortlist(request, question)

    items = _items(turn, found.entries, tiers := found.choose(()))
    seen = [at for at, item in items.items() if code_items.why_needless(turn.agent, item, ())]
    if seen and (revised := found.choose(seen)) != tiers:
        items = _items(turn, found.entries, revised) | {at: items[at] for at in seen}

    wanted = _with_uses(turn, found, items, parsed.wants_uses) if found.uses else items.values()
    result = _news(turn, wanted, found.notes)
    if turn.explain:
        result.passed_over += _runners_up(turn, found.entries, items)
    return result


def session_of(agent: Agent, root: str) -> Session:
    prefix = f"{root}/"
    ages = {
        path.removeprefix(prefix): max(agent.turn - touch.turn, 1)
        for path, touch in agent.touched.items()
        if path.startswith(prefix)
    }
    whole = [path for path in list(ages)[-MAX_CHECKED:] if agent.has_seen(prefix + path, ONE_READ)]
    return Session(
        ages,
        frozenset(whole),
        "".join(agent.prompts[-2:-1]),
        agent.last_answer,
        earlier_prompts=max(agent.turn - 1, 0),
    )


def _session_in(turn: Turn, root: Path) -> Session:
    folder = os.path.realpath(turn.event.cwd or turn.event.folder)
    return replace(
        session_of(turn.agent, str(root)),
        folder=folder.removeprefix(f"{root}/") if folder.startswith(f"{root}/") else "",
        attaches_mentions=turn.event.attaches_mentions and root == turn.request.workspace.root,
    )


def _items(turn: Turn, entries: Sequence[Entry], tiers: dict[int, gate.Tier]) -> dict[int, Item]:
    items = {}
    for at, tier in tiers.items():
        if hit := entries[at].hit():
            is_shown = tier == "code" and hit.path not in INSTRUCTION_FILES
            items[at] = code_items.item(turn, entries[at].root, hit, is_shown)
    return items


def _with_uses(turn: Turn, found: Shortlist, items: dict[int, Item], is_asked: bool) -> list[Item]:
    """The uses of a named symbol go before guesses, and replace them if they are asked for."""
    named = [item for at, item in items.items() if found.entries[at].judged.is_named]
    root, top_k = found.entries[0].root, turn.request.settings.top_k
    # Redacting is slow, so files that are sure to fall past `top_k` are only counted.
    near = [
        file
        for at, file in enumerate(found.uses)
        if at < top_k + len(named) or any(item.path == f"{root}/{file.path}" for item in named)
    ]
    using = [item for file in near if (item := code_items.uses_item(turn, root, file, named))]
    guesses = [] if is_asked else items.values()
    wanted = named + using
    wanted += [item for item in guesses if all(item.path != other.path for other in wanted)]
    paths = list(dict.fromkeys(item.path for item in wanted))
    kept = [item for item in wanted if item.path in paths[:top_k]]
    if more := sum(item.path in paths[top_k:] for item in using) + len(found.uses) - len(near):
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
    turn: Turn, entries: Sequence[Entry], chosen: Collection[int]
) -> list[tuple[Item, str]]:
    others = [at for at in range(len(entries)) if at not in chosen][:EXPLAINED]
    reason = PAST_TOP_K if len(chosen) == turn.request.settings.top_k else "unlikely to be used"
    items = _items(turn, entries, dict.fromkeys(others, "pointer"))
    return [(i, reason if entries[at].judged.chance else OFF_TOPIC) for at, i in items.items()]
