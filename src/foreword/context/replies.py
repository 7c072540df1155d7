"""The reply to one hook: what is due after a start or a compaction, then what the prompt needs."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from foreword.context import budget, injections, notices, restore, rules
from foreword.context.agent import Agent
from foreword.context.agents import Agents
from foreword.context.preview import Preview, preview
from foreword.context.recall import recall, recall_for_action
from foreword.context.turn import Item, ReplySources, Turn
from foreword.core.events import Event, Kind, Reply
from foreword.core.request import Request
from foreword.storage.locks import Busy
from foreword.text.cutting import byte_size

# Of the budget, the most that rules take from a restored block or a prompt's own recall.
SHARE_FOR_RULES = 0.6
# Of the rest, what a restored block leaves for the prompt's own recall.
RESERVED_SHARE = 0.25
# A plan accepts context only where it is the approved one, sent in place of a prompt.
_ASKING = (Kind.PROMPT, Kind.PLAN, Kind.SUBAGENT)


class Given(NamedTuple):
    """A reply, with what `Context.remember` stores once it has been sent."""

    agent: Agent
    reply: Reply
    items: Sequence[Item] = ()
    milliseconds: float | None = None  # None where no reply was asked for
    missed: bool = False  # the deadline


class Context:
    def __init__(self, sources: ReplySources, agents: Agents) -> None:
        self._sources = sources
        self._agents = agents

    def reply(self, request: Request, events: list[Event], seconds: float) -> Given:
        """To the last of the events, within `seconds`."""
        event, due_at = events[-1], time.monotonic() + seconds
        agent = self._agents.of(event)
        for each in events:
            agent.observe(each)
        if not event.accepts_context:
            return Given(agent, Reply())
        turn = Turn.of(self._sources, request, event, agent, seconds)
        if event.kind is Kind.COMPACTING:
            text = restore.summary_instructions(turn) if request.settings.restore else ""
            return Given(agent, Reply(text))
        return _assemble(turn, due_at)

    def remember(self, request: Request, events: list[Event], given: Given) -> None:
        event, database = events[-1], self._sources.database
        self._agents.save_soon(event, given.agent)
        is_prompt = event.kind is Kind.PROMPT
        if is_prompt and given.milliseconds is not None:
            self._note_deadline(request, given.missed)
        with suppress(Busy):  # a long `history forget` costs `stats` a few prompts, and no more
            for each in events:
                injections.note_use(database, request, each)
            if given.milliseconds is not None and (given.items or is_prompt):
                cost = injections.Cost(
                    byte_size(given.reply.context), given.milliseconds, given.missed
                )
                injections.record(database, request, event, given.items, cost)

    def preview(self, request: Request, prompt: str) -> Preview:
        return preview(self._sources, request, prompt)

    def _note_deadline(self, request: Request, missed: bool) -> None:
        log, area = self._sources.log, request.fault_area("deadline")
        if missed:
            limit = f"{request.settings.timeout:,} ms (`timeout`)"
            log.fault(area, f"a prompt was not answered within {limit}, so the agent got nothing")
        else:
            log.clear(area)


def _assemble(turn: Turn, due_at: float) -> Given:
    event, agent, max_bytes = turn.event, turn.agent, turn.request.settings.max_bytes
    is_asking = event.kind in _ASKING
    is_due = event.kind is not Kind.TOOL or agent.rules_due or agent.block_due == "restore"
    if not event.context_lasts:
        agent.forget_injected()

    due = _due_rules(turn, is_asking) if is_due else None
    items = list(due.items) if due else []
    room = max_bytes - byte_size(budget.render(items)) - 1
    room = int(room * (1 - RESERVED_SHARE)) if is_asking else room
    restored = _restored_block(turn, room) if is_due else None
    recalled = _recalled(replace(turn, given={item.key for item in items}))
    room = max_bytes - (byte_size(restored.text) + 1 if restored else 0)
    blocks, items = budget.fit(items + recalled, room)

    milliseconds = (time.time() - event.time) * 1000
    if time.monotonic() > due_at:  # the client has given up, so the agent is given nothing
        turn.sources.log.error("deadline", "the answer came too late to be injected")
        return Given(agent, Reply(), (), milliseconds, missed=True)
    # What is shown only for the rest of a turn is given for good with the next prompt.
    if event.context_lasts or is_asking:
        agent.block_due = "" if is_due else agent.block_due
        if due:
            agent.rules_due, agent.last_change = False, due.last_change
        _note_given(agent, items, recalled)
    text = "\n".join(filter(None, (restored.text if restored else "", blocks)))
    notice = notices.notice(turn, bool(restored), items, due.unfit if due else [])
    return Given(
        agent, Reply(text, notice), [restored, *items] if restored else items, milliseconds
    )


def _note_given(agent: Agent, items: list[Item], recalled: list[Item]) -> None:
    for item in items:
        if item.span:
            agent.note_code(item.span)
        else:
            agent.note_injected(item.key, item.tier == "rule")
    for item in (item for item in recalled if item in items):
        agent.memories_recalled += bool(item.summary)
        agent.has_excerpt |= item.is_excerpt


def _due_rules(turn: Turn, is_asking: bool) -> rules.Rules | None:
    """None if they cannot be read, and then they stay due."""
    agent, settings = turn.agent, turn.request.settings
    if not settings.memory_recall:
        return rules.Rules([], [], agent.last_change)
    is_start = agent.rules_due or not turn.event.context_lasts
    is_shared = is_asking or agent.block_due == "restore"
    max_bytes = int(settings.max_bytes * (SHARE_FOR_RULES if is_shared else 1))
    with turn.guard("rules"):
        return rules.due(turn, is_start, max_bytes)
    return None


def _restored_block(turn: Turn, max_bytes: int) -> Item | None:
    if turn.agent.block_due and turn.request.settings.restore and not turn.event.subagent:
        with turn.guard("restore"):
            return restore.block(turn, max_bytes)
    return None


def _recalled(turn: Turn) -> list[Item]:
    if turn.event.kind is Kind.TOOL:
        return recall_for_action(turn).items
    if turn.event.kind not in _ASKING or not turn.prompt:
        return []
    if turn.request.settings.debug:
        query = turn.request.redact(turn.prompt)[:200]
        turn.debug("start", query=query, queryLength=len(turn.prompt))
    offer = recall(turn)
    turn.debug("offered", items=[item.label for item in offer.items], notes=offer.notes)
    return offer.items
