"""The user's rules: all that fit when a context starts, and later those that have changed."""

from typing import NamedTuple

from foreword.context import budget, memory_items
from foreword.context.turn import Item, Turn
from foreword.memory import local
from foreword.memory.recall import rules
from foreword.memory.recall.instructions import Instructions
from foreword.memory.records import Memory
from foreword.storage.database import Database
from foreword.text.cutting import byte_size

CHANGED = "The user has just changed this rule; disregard its earlier form."


class Rules(NamedTuple):
    items: list[Item]
    unfit: list[Item]  # pinned, but over the budget
    last_change: int  # of the store, when it was read


def due(turn: Turn, is_start: bool, max_bytes: int) -> Rules:
    agent = turn.agent
    with turn.request.runtime.get(Database).read() as connection:
        last_change = rules.last_change(connection)
        changed: list[Memory] = []
        if agent.last_change is not None and agent.last_change < last_change:
            changed = rules.changed(connection, local.scope_of(turn.request), agent.last_change)
        standing = rules.in_order(connection, local.scope_of(turn.request)) if is_start else []
    items, unfit = _fitted(turn, standing, min(max_bytes, turn.request.settings.rule_bytes))
    items = [item for item in items if item.key not in agent.told]
    labels = {item.label for item in items}
    items += [
        memory_items.of_memory(rule, {"changed": 1}, aside=CHANGED)
        for rule in changed
        if rule.label not in labels
    ]
    return Rules(items, unfit, last_change)


def _fitted(turn: Turn, standing: list[Memory], max_bytes: int) -> tuple[list[Item], list[Item]]:
    """Those that fit, and the pinned ones that do not. The rest are recalled by relevance."""
    if not standing:
        return [], []
    instructions = Instructions(turn.request.workspace.root, turn.request.folder)
    room = max_bytes - budget.RULE_FRAME_BYTES
    items: dict[str, Item] = {}  # by key: a global rule may have the text of the project's
    unfit = []
    for rule in standing:
        if (len(rule.text) > room and not rule.pinned) or instructions.say(rule.text):
            continue
        item = memory_items.of_memory(rule, {"pinned" if rule.pinned else "rule": 1})
        if item.key in items:
            continue
        if (size := byte_size(item.text) + 1) <= room:
            items[item.key] = item
            room -= size
        elif rule.pinned:
            unfit.append(item)
    return list(items.values()), unfit
