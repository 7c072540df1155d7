"""What a hook would inject for a prompt, without a session and without recording it."""

import time
from typing import NotRequired, TypedDict

from foreword.context import budget
from foreword.context.agent import Agent
from foreword.context.recall import recall
from foreword.context.turn import Item, ReplySources, Turn
from foreword.core.events import Event, Kind
from foreword.core.request import Request

# Unlike a hook, a person who asks would rather wait for a first build than get nothing.
WAIT_SECONDS = 120


class Described(TypedDict):
    tier: str
    label: str
    score: float
    why: dict[str, float]
    reason: NotRequired[str]  # why it was passed over


class Preview(TypedDict):
    context: str
    items: list[Described]
    passed_over: list[Described]
    notes: list[str]


def preview(sources: ReplySources, request: Request, prompt: str) -> Preview:
    if not request.settings.enabled:
        return {"context": "", "items": [], "passed_over": [], "notes": ["Foreword is off here"]}
    folder = str(request.folder)
    event = Event(
        kind=Kind.PROMPT, host="", session="", folder=folder, time=time.time(), id="", text=prompt
    )
    event.instruction_files = (("CLAUDE.md",), ("AGENTS.md",), ("GEMINI.md",))  # any host's
    agent = Agent()
    agent.observe(event)
    offer = recall(Turn.of(sources, request, event, agent, WAIT_SECONDS, explain=True))
    context, kept = budget.fit(offer.items, request.settings.max_bytes)
    too_large = [(item, "over the budget") for item in offer.items if item not in kept]
    return {
        "context": context,
        "items": [_described(item) for item in kept],
        "passed_over": [
            _described(item) | {"reason": reason} for item, reason in too_large + offer.passed_over
        ],
        "notes": offer.notes,
    }


def _described(item: Item) -> Described:
    why = {signal: float(weight) for signal, weight in item.why.items()}
    return {"tier": item.tier, "label": item.label, "score": float(item.score), "why": why}
