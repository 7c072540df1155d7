"""The user's rules: all that fit when a context starts, and later those that have changed."""

from typing import NamedTuple

from sqlalchemy import Connection

from foreword.context import budget
from foreword.context.memory_items import aside_of, of_memory
from foreword.context.turn import Item, Turn
from foreword.memory.recall import relevant, remarks, rules
from foreword.memory.recall.fitted import Verdict
from foreword.text.cutting import byte_size

CHANGED = "The user has just changed this rule; disregard its earlier form."
# When space is short, everything else goes first.
_CERTAIN = Verdict(float("inf"), {"rule": 1})


class Rules(NamedTuple):
    items: list[Item]
    unfit: list[Item]  # pinned, but over the budget
    last_change: int | None  # of the store, when it was read


def due(turn: Turn, is_start: bool, max_bytes: int) -> Rules:
    request, agent = turn.request, turn.agent
    with turn.sources.database.read() as connection:
        last_change, changed = rules.last_change(connection), []
        if agent.last_change is not None and agent.last_change < last_change:
            changed = rules.changed(connection, turn.scope, agent.last_change)
        room = min(max_bytes, request.settings.rule_bytes) - budget.RULE_FRAME_BYTES
        items, unfit = _fitted(turn, connection, room) if is_start else ([], [])
    items = [item for item in items if item.key not in agent.injected]
    labels = {item.label for item in items}
    items += [
        of_memory(rule, _CERTAIN, relevant.shortened(rule), CHANGED)
        for rule in changed
        if rule.label not in labels
    ]
    return Rules(items, unfit, last_change)


def _fitted(turn: Turn, connection: Connection, room: int) -> tuple[list[Item], list[Item]]:
    """Those that fit, and the pinned ones that do not. The rest are recalled by relevance."""
    items: dict[str, Item] = {}  # by key: a global rule may have the text of the project's
    unfit = []
    for rule in rules.in_order(connection, turn.scope):
        item = of_memory(rule, _CERTAIN)
        fits = byte_size(item.text) < room
        if not (fits or rule.pinned) or item.key in items or turn.instructions.say(rule.text):
            continue
        if fits and (
            remark := remarks.latest(
                turn.sources.history_index, connection, turn.scope, rule, turn.event.time
            )
        ):
            item = of_memory(rule, _CERTAIN, aside=aside_of(remark))
        if byte_size(item.text) < room:
            items[item.key] = item
            room -= byte_size(item.text) + 1
        elif rule.pinned:
            unfit.append(item)
    return list(items.values()), unfit
