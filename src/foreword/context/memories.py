"""The memories that bear on a prompt, or on an edit or a command that the agent has just made."""

import math
from collections.abc import Callable
from functools import cached_property

from sqlalchemy import Connection

from foreword.context import memory_items
from foreword.context.turn import Item, Offer, Turn
from foreword.core.events import Kind
from foreword.history import sessions
from foreword.history.index import SPOKEN
from foreword.memory import memserv, search, sources, store, withdrawn
from foreword.memory.index import within
from foreword.memory.recall import excerpts, fitted, prose, relevant, remarks
from foreword.memory.recall.relevant import CodeName
from foreword.memory.recall.signals import Query
from foreword.memory.recall.threads import terms_in
from foreword.search.source import Filter
from foreword.team.client.recall import begin

MAX_CODE_ITEMS = 3
MAX_REMOTE_EMBEDDED = 5
NO_CONCLUSION = "that conversation reached no conclusion"
BELOW_GATE = "not close enough to the prompt"

RemoteAnswer = Callable[[], list[memserv.Item]]


def ask_remote(turn: Turn) -> RemoteAnswer:
    """Start the search of the remote store. What this returns waits for its answer."""
    project = turn.sources.projects.find(turn.request)
    repository = project.key if project else turn.request.workspace.remote
    return begin(
        turn.sources.log,
        turn.sources.database,
        turn.request,
        turn.prompt,
        repository,
        turn.deadline,
    )


def for_prompt(turn: Turn, code: list[Item], from_remote: RemoteAnswer) -> Offer:
    """What was decided about the `code` that the prompt led to counts too."""
    best = code[:MAX_CODE_ITEMS]
    paths = [item.path for item in best if item.path]
    names = relevant.code_names(paths, [symbol for item in best for symbol in item.symbols])
    with turn.sources.database.read() as connection:
        selection = Selection(turn, connection)
        selection.add_memories(turn.prompt, names)
        selection.add_remote(from_remote())
        selection.add_excerpts()
    return selection.offer


def for_action(turn: Turn) -> Offer:
    call = turn.event.tool
    if not (call and (text := relevant.query_for(call, str(turn.request.workspace.root)))):
        return Offer()
    with turn.sources.database.read() as connection:
        selection = Selection(turn, connection)
        selection.add_memories(
            text, relevant.code_names(use.path for use in call.files if use.edited)
        )
    return selection.offer


class Selection:
    """Gathers what passes the gate and is news to the agent."""

    def __init__(self, turn: Turn, connection: Connection) -> None:
        self.offer = Offer()
        self._turn, self._request, self._connection = turn, turn.request, connection
        self._scope = turn.scope
        words = turn.sources.memory_index.latest_words()
        self._stored = words.count(within(self._scope).scopes)

    def add_memories(self, text: str, names: list[CodeName]) -> None:
        if not self._stored:
            return
        least = -math.inf if self._turn.explain else self._bar(is_rule=True)
        matches = relevant.ranked(
            self._turn.sources.memory_index,
            self._request,
            self._connection,
            self._scope,
            text,
            names,
            least,
        )
        for memory, wording, verdict in matches:
            item = memory_items.of_memory(memory, verdict, wording)
            # A reminder is worth less than a rule that the agent lacks, and gets no leeway.
            is_reminder = self._turn.event.kind is Kind.TOOL and self._turn.agent.is_old(item.key)
            if verdict.margin < self._bar(memory.is_rule and not is_reminder):
                self._pass_over(item, BELOW_GATE)
            elif not is_reminder and self._is_known(wording, memory.is_rule):
                self._pass_over(item, "the agent has it, or the project's instructions say it")
            elif len(self.offer.items) >= relevant.MAX_MEMORIES:
                self._pass_over(item, "other memories are closer")
            elif self._own_session is None or not sources.is_stated_in(
                self._connection, memory, self._own_session, self._turn.agent.compacted_at
            ):
                remark = remarks.latest(
                    self._turn.sources.history_index,
                    self._connection,
                    self._scope,
                    memory,
                    self._turn.event.time,
                )
                aside = memory_items.aside_of(remark)
                self.offer.items.append(memory_items.of_memory(memory, verdict, wording, aside))

    def add_remote(self, recalled: list[memserv.Item]) -> None:
        """The server's scores have no fixed scale, so its memories face the same gate as ours."""
        if not recalled:
            return
        request, prompt, scope = self._request, self._turn.prompt, self._scope
        model = self._turn.sources.model
        embedder, vector = model.get(request), model.embed_query(request, prompt)
        retired = withdrawn.load(
            self._connection, scope, min(found.changed_at for found in recalled)
        )
        query, room = Query(prompt), relevant.MAX_MEMORIES
        for at, found in enumerate(recalled):
            cosine = None
            if embedder and vector is not None and at < MAX_REMOTE_EMBEDDED:
                cosine = float(embedder.encode([found.memory])[0] @ vector)
            verdict = search.judge(query, found.memory, cosine)
            item = memory_items.of_quote(found.label, "", found.changed_at, found.memory, verdict)
            if not room or verdict.margin < self._bar(is_rule=False):
                self._pass_over(item, BELOW_GATE)
            elif (
                self._is_known(found.memory)
                or retired.covers(found.memory, found.changed_at)
                or store.with_text(self._connection, scope, found.memory)
            ):
                self._pass_over(item, "this machine has it, or you withdrew it")
            else:
                self.offer.items.append(item)
                room -= 1

    def add_excerpts(self) -> None:
        if not (scope := self._scope).project_ids:
            return
        history, prompt = self._turn.sources.history_index, self._turn.prompt
        own = () if self._own_session is None else (self._own_session,)
        where = Filter(scope.project_ids, kinds=SPOKEN, not_groups=own)
        hits = history.for_prompt(self._request, prompt, where, excerpts.HITS)
        query = Query(prompt, excerpts.shares_in(history.words(fresh=False).prose))
        matches = excerpts.ranked(self._connection, query, hits)
        reader = excerpts.Reader(self._connection, history, scope, where, query)
        # An excerpt is as long as a dozen memories, so a second faces the highest bar.
        given = fitted.MAX_RISES if self._turn.agent.has_excerpt else 0
        found = reader.excerpts(matches, fitted.load().allowance.bar(False, given))
        for excerpt in found:
            self._add_excerpt(excerpt, query)
        if matches and not found:
            passage, verdict = matches[0]
            said = (passage.row.time, passage.text, verdict, passage.row.id)
            item = memory_items.of_quote("the nearest session", "", *said)
            self._pass_over(item, BELOW_GATE if verdict.margin < 0 else NO_CONCLUSION)

    def _add_excerpt(self, excerpt: excerpts.Excerpt, query: Query) -> None:
        news = []
        for quote in excerpt.quotes:
            text = " ".join(s for s in prose.sentences(quote.text) if not self._is_known(s))
            if text and not self._is_known(text):
                news.append(quote._replace(text=text))
        if query.terms & terms_in(excerpt.quotes) and not query.terms & terms_in(news):
            return  # it matched only by what the agent already has
        label = memory_items.session_label(excerpt.session)
        self.offer.items += [
            memory_items.of_quote(label, role, time, text, excerpt.verdict, message_id)
            for message_id, role, time, text in news
        ]

    def _bar(self, is_rule: bool) -> float:
        given = self._turn.agent.memories_recalled
        return fitted.load().allowance.bar(is_rule, given, self._stored)

    def _is_known(self, text: str, is_rule: bool = False) -> bool:
        """What the agent has only for reference is still news as a rule."""
        keys = {memory_items.key_of(text, True), memory_items.key_of(text, is_rule)}
        return (
            any(key in self._turn.agent.injected or key in self._turn.given for key in keys)
            or any(item.key in keys for item in self.offer.items)
            or text in self._turn.prompt
            or self._turn.instructions.say(text)
        )

    def _pass_over(self, item: Item, reason: str) -> None:
        if self._turn.explain:
            self.offer.passed_over.append((item, reason))

    @cached_property
    def _own_session(self) -> int | None:
        """A subagent has none of its session's context."""
        event = self._turn.event
        own = (
            None if event.subagent else sessions.named(self._connection, event.host, event.session)
        )
        return int(own.id) if own else None
