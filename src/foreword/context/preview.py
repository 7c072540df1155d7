"""What a hook would inject for a prompt, without a session and without recording it."""

from functools import partial
from typing import TypedDict

from foreword.context import budget, described, rules
from foreword.context.described import Described
from foreword.context.recall import recall
from foreword.context.turn import Item, ReplySources, Turn
from foreword.core.events import Kind
from foreword.core.request import Request

# Unlike a hook, a person who asks would rather wait for a first build than get nothing.
WAIT_SECONDS = 120


class Preview(TypedDict):
    context: str
    items: list[Described]
    rules: list[Described]  # those that open every session, whatever is asked
    passed_over: list[Described]
    notes: list[str]


def preview(sources: ReplySources, request: Request, prompt: str) -> Preview:
    if not request.settings.enabled:
        notes = ["Foreword is switched off here"]
        return {"context": "", "items": [], "rules": [], "passed_over": [], "notes": notes}
    turn = Turn.imagined(sources, request, Kind.PROMPT, prompt, WAIT_SECONDS)
    offer, standing = recall(turn), _standing_rules(turn)
    context, kept = budget.fit(offer.items, request.settings.max_bytes)
    too_large = [(item, "over the budget") for item in offer.items if item not in kept]
    labels = {rule.label for rule in standing}
    passed_over = [pair for pair in too_large + offer.passed_over if pair[0].label not in labels]
    describe = partial(described.offered, sources.database)
    return {
        "context": context,
        "items": list(map(describe, kept)),
        "rules": list(map(describe, standing)),
        "passed_over": [describe(item) | {"reason": reason} for item, reason in passed_over],
        "notes": offer.notes,
    }


def _standing_rules(turn: Turn) -> list[Item]:
    if turn.request.settings.memory_recall:
        with turn.guard("rules"):
            return rules.due(turn, True, turn.request.settings.max_bytes).items
    return []
