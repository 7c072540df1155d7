"""Which rules a new session would open with, and why not the others."""

from typing import TypedDict

from foreword.context import budget, rules
from foreword.context.memory_items import key_of
from foreword.context.turn import ReplySources, Turn
from foreword.core.events import Kind
from foreword.core.request import Request
from foreword.memory import lookup, store, views
from foreword.memory.local import MemoryWriter
from foreword.memory.recall.rules import in_order
from foreword.memory.views import View
from foreword.storage.tables.memory import memories
from foreword.text.cutting import byte_size
from foreword.text.frames import one_line


class Opening(TypedDict):
    given: list[View]  # in the order in which the agent gets them
    known: list[View]  # an instruction file or another rule says the same
    unfit: list[View]  # the first few hundred of them
    unfit_total: int
    bytes: int
    max_bytes: int
    is_on: bool


class OpeningRules:
    def __init__(self, sources: ReplySources, writer: MemoryWriter) -> None:
        self._sources, self._writer = sources, writer

    def of(self, request: Request) -> Opening:
        self._writer.restore_after_expiry(request)
        return _opening(self._sources, request)


def _opening(sources: ReplySources, request: Request) -> Opening:
    settings, turn = request.settings, Turn.imagined(sources, request, Kind.START)
    items = rules.due(turn, True, settings.max_bytes).items
    with sources.database.read() as connection:
        every = views.described(connection, in_order(connection, turn.scope))
        total = store.count(connection, turn.scope.sees(memories), lookup.in_state("rules"))
    labels, keys = {item.label for item in items}, {item.key for item in items}
    given, known, unfit = list[View](), list[View](), list[View]()
    for rule in every:
        if rule["id"] in labels:
            given.append(rule)
        elif key_of(one_line(rule["text"]), True) in keys or turn.instructions.say(rule["text"]):
            known.append(rule)
        else:
            unfit.append(rule)
    return {
        "given": given,
        "known": known,
        "unfit": unfit,
        "unfit_total": total - len(given) - len(known),
        "bytes": byte_size(budget.render(items)),
        "max_bytes": min(settings.max_bytes, settings.rule_bytes),
        "is_on": settings.enabled and settings.memory_recall,
    }
