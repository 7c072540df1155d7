"""The reply to one hook: what is owed after a start or a compaction, then what the prompt needs."""

import time
from contextlib import suppress
from dataclasses import replace

from foreword.context import budget, injections, notices, restore, rules
from foreword.context.agents import Agents
from foreword.context.recall import recall, recall_for_action
from foreword.context.turn import Item, Turn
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


class Assembly:
    def __init__(self, request: Request, events: list[Event], seconds: float) -> None:
        self._request = request
        self._event = events[-1]
        self._agents = request.runtime.get(Agents)
        self._agent = self._agents.of(self._event)
        for event in events:
            self._agent.observe(event)
        self._turn = Turn.of(request, self._event, self._agent, seconds)
        self._due = time.monotonic() + seconds
        self._text = ""
        self._items: list[Item] = []
        self._milliseconds = 0.0

    def reply(self) -> Reply:
        event, agent, settings = self._event, self._agent, self._request.settings
        if not event.accepts_context:
            return Reply()
        if event.kind is Kind.COMPACTING:
            return Reply(restore.summary_instructions(self._turn) if settings.restore else "")
        is_asking = event.kind in _ASKING
        is_due = event.kind is not Kind.TOOL or agent.rules_due or agent.owed == "restore"
        if not event.context_lasts:
            agent.told, agent.memories_recalled, agent.has_excerpt = {}, 0, False

        due = self._due_rules(is_asking) if is_due else None
        items = list(due.items) if due else []
        room = settings.max_bytes - byte_size(budget.render(items)) - 1
        room = int(room * (1 - RESERVED_SHARE)) if is_asking else room
        restored = self._owed_block(room) if is_due else ""
        recalled = self._recalled({item.key for item in items})
        items += recalled
        room = settings.max_bytes - (byte_size(restored) + 1 if restored else 0)
        blocks, self._items = budget.fit(items, room)
        self._text = "\n".join(filter(None, (restored, blocks)))

        # The client has given up by now, so the agent was told nothing.
        if time.monotonic() > self._due:
            self._request.runtime.log.error("deadline", "the answer came too late to be injected")
            self._text, self._items = "", []
            return Reply()
        # What is shown only for the rest of a turn is given for good with the next prompt.
        if event.context_lasts or is_asking:
            agent.owed = "" if is_due else agent.owed
            if due:
                agent.rules_due, agent.last_change = False, due.last_change
            self._note_given(recalled)
        self._milliseconds = (time.time() - event.time) * 1000
        unfit = due.unfit if due else []
        return Reply(self._text, notices.notice(self._turn, bool(restored), self._items, unfit))

    def remember(self) -> None:
        self._agents.save_soon(self._event, self._agent)
        with suppress(Busy):  # a long `history forget` costs `stats` a few prompts, and no more
            if self._text or self._event.kind is Kind.PROMPT:
                injections.record(
                    self._request, self._event, self._text, self._items, self._milliseconds
                )
            injections.mark_used(self._request, self._event)

    def _note_given(self, recalled: list[Item]) -> None:
        for item in self._items:
            self._agent.note_told(item.key, item.tier == "rule")
        for item in (item for item in recalled if item in self._items):
            self._agent.memories_recalled += bool(item.summary)
            self._agent.has_excerpt |= item.is_excerpt

    def _due_rules(self, is_asking: bool) -> rules.Rules | None:
        """None if they cannot be read, and then they stay due."""
        agent, settings = self._agent, self._request.settings
        if not settings.memory_recall:
            return rules.Rules([], [], agent.last_change)
        is_start = agent.rules_due or not self._event.context_lasts
        is_shared = is_asking or agent.owed == "restore"
        max_bytes = int(settings.max_bytes * (SHARE_FOR_RULES if is_shared else 1))
        with self._request.guard("rules"):
            return rules.due(self._turn, is_start, max_bytes)
        return None

    def _owed_block(self, max_bytes: int) -> str:
        if self._agent.owed and self._request.settings.restore and not self._event.subagent:
            with self._request.guard("restore"):
                return restore.block(self._turn, max_bytes)
        return ""

    def _recalled(self, given: set[str]) -> list[Item]:
        """`given` holds the keys of what is in this reply already."""
        request, turn = self._request, replace(self._turn, given=given)
        if self._event.kind is Kind.TOOL:
            return recall_for_action(turn).items
        if self._event.kind not in _ASKING or not turn.prompt:
            return []
        if request.settings.debug:
            query = request.redact(turn.prompt)[:200]
            request.debug("start", query=query, queryLength=len(turn.prompt))
        offer = recall(turn)
        request.debug("offered", items=[item.label for item in offer.items], notes=offer.notes)
        return offer.items
