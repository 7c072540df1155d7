"""Saving, finding and changing memories. A caller sees its project's and the global ones.

`by_agent` says that an agent is asking, which may write notes but leaves rules to the user.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NotRequired, Protocol, TypedDict

from sqlalchemy import func, select

from foreword.core.health import Status
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.history.index import HistoryIndex
from foreword.history.projects import Projects
from foreword.memory import finding, local, lookup, store, views
from foreword.memory.index import within
from foreword.memory.local import MemoryWriter
from foreword.memory.memserv import LABEL_PREFIX, columns_of, redacted
from foreword.memory.operations import Memories
from foreword.memory.recall import remarks
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Memory, Scope
from foreword.memory.views import View
from foreword.search.source import Filter
from foreword.storage import erasing
from foreword.storage.tables.memory import memories
from foreword.text.plurals import counted

MAX_LIMIT = 100_000
MAX_SEARCH_LIMIT = 1000
MAX_REVIEWED_RULES = 200  # each costs a search of the history
MIN_CLOSE_SCORE = 0.5
MAX_CLOSE_RULES = 3

ScopeName = Literal["all", "global"]
Json = dict[str, Any]


class Server(Protocol):
    """A team's memories, whose labels start with `LABEL_PREFIX`."""

    def keep(self, request: Request, label: str) -> str: ...
    def forget(self, request: Request, label: str) -> None: ...


class Results(TypedDict):
    results: list[View]
    total: NotRequired[int]  # where this is one page of them


class Forgotten(TypedDict):
    id: str
    uuid: NotRequired[str]
    restored: list[View]


class MemoryCommands:
    def __init__(
        self, projects: Projects, writer: MemoryWriter, history: HistoryIndex, server: Server
    ) -> None:
        self._projects = projects
        self._writer = writer
        self._history = history
        self._server = server
        self._database, self._index = writer.database, writer.index

    def status(self, request: Request, by_model: Status) -> Status:
        counts = select(func.count(), func.count().filter(memories.c.pinned))
        current = counts.where(self._visible(request), store.IS_CURRENT)
        with self._database.read() as connection:
            count, pinned = connection.execute(current).one()
        parts = [counted(count, "memory")]
        parts += [f"{pinned:,} pinned"] if pinned else []
        parts += [] if request.settings.capture else ["capture is off"]
        parts += [] if request.settings.memory_recall else ["recall is off"]
        summary = "; ".join(filter(None, (", ".join(parts), str(by_model["summary"]))))
        return {"summary": summary, "count": count, "pinned": pinned, "llm": by_model}

    def add(
        self,
        request: Request,
        text: str,
        is_global: bool = False,
        pin: bool = False,
        by_agent: bool = False,
        agent_id: str | None = None,
        metadata: Json | None = None,
        expires_at: float | None = None,
        replaces: str | None = None,
    ) -> View:
        """What replaces a global memory is global too."""
        text = _checked(text)
        tags = redacted(metadata or {}, request.redact)
        if by_agent and tags.get("review_status") == "approved":
            del tags["review_status"]
        columns, project = columns_of(tags), None if is_global else self._projects.of(request)
        replaces, visible = replaces and self._stored_id(request, replaces), self._visible(request)
        with self._writer.begin(request) as change:
            old = None if replaces is None else lookup.named(change.connection, visible, replaces)
            if old and old.superseded_by:
                raise _replaced_already(old)
            draft = Draft(
                text=text,
                scope=Scope(project.id if project and (not old or old.project_id) else None),
                origin="agent" if by_agent else "user",
                pinned=pin and not by_agent,
                review_status=columns["review_status"],
                expires_at=columns["expires_at"] if expires_at is None else expires_at,
                agent_id=agent_id and request.redact(agent_id),
                metadata=tags,
            )
            outcome, memory, replaced, _ = change.learn(draft, old)
            assert memory  # only automatic capture is ever kept out
        self._index.keep_up(request, delay=0)
        saved, *superseded = self._described(*filter(None, (memory, replaced)))
        return {**saved, "outcome": outcome, "superseded": superseded}

    def close_rules(self, request: Request, id: str) -> Results:
        """Other rules on the same matter, one of which the user may have meant to replace."""
        visible, where = self._visible(request), within(self._scope(request))
        with self._database.read() as connection:
            own = lookup.named(connection, visible, id)
        found = finding.similar(self._index, request, own.text, where, 3 * MAX_CLOSE_RULES, False)
        close = [
            m for m, score in found if score >= MIN_CLOSE_SCORE and m.is_rule and m.id != own.id
        ]
        return {"results": self._described(*close[:MAX_CLOSE_RULES])}

    def listing(
        self,
        request: Request,
        limit: int = 50,
        offset: int = 0,
        state: lookup.State = "current",
        scope: ScopeName = "all",
        pinned: bool | None = None,
        contains: str = "",
        everywhere: bool = False,
    ) -> Results:
        """Newest first."""
        _check_range("limit", limit, 1, MAX_LIMIT)
        _check_range("offset", offset, 0, 2**31)
        self._writer.restore_after_expiry(request)
        where = [self._visible(request, everywhere, scope), lookup.in_state(state)]
        where += [] if pinned is None else [memories.c.pinned == pinned]
        where += [store.contains(contains)] if contains else []
        with self._database.read() as connection:
            found, total = lookup.page(connection, where, limit, offset)
            return {"results": views.described(connection, found), "total": total}

    def search(
        self,
        request: Request,
        query: str,
        limit: int = 10,
        mode: Literal["semantic", "keyword"] = "semantic",
        scope: ScopeName = "all",
        everywhere: bool = False,
        state: lookup.State = "current",
    ) -> Results:
        """Best first. `keyword` only looks for the query as it is written."""
        _check_range("limit", limit, 1, MAX_SEARCH_LIMIT)
        if not (query := query.strip()):
            return {"results": []}
        if mode == "keyword":
            return self.listing(request, limit, 0, state, scope, None, query, everywhere)
        if scope == "global":
            where = within(Scope())
        else:
            where = Filter() if everywhere else within(self._scope(request))
        self._writer.restore_after_expiry(request)
        visible = self._visible(request, everywhere, scope)
        found = finding.matching(self._index, request, query, where, visible, state, limit)
        results = self._described(*(memory for memory, _ in found))
        for result, (_, score) in zip(results, found, strict=True):
            result["score"] = round(score, 4)
        return {"results": results}

    def get(self, request: Request, id: str, everywhere: bool = False) -> View:
        self._writer.restore_after_expiry(request)
        visible = self._visible(request, everywhere)
        with self._database.read() as connection:
            return views.in_full(connection, lookup.named(connection, visible, id))

    def pairs(self, request: Request, everywhere: bool = False) -> Results:
        """Memories to review, each with the newer memory or the remark that doubts it."""
        scope, visible = self._scope(request), self._visible(request, everywhere)
        are_rules = [scope.sees(memories), lookup.in_state("rules")]
        results: list[View] = []
        with self._database.read() as connection:
            for pair in lookup.conflicts(connection, visible):
                memory, newer = views.described(connection, list(pair))
                results.append(memory | {"conflict": newer, "remark": None})
            for rule in lookup.page(connection, are_rules, MAX_REVIEWED_RULES)[0]:
                if remark := remarks.latest(self._history, connection, scope, rule):
                    [memory] = views.described(connection, [rule])
                    results.append(memory | {"conflict": None, "remark": remark._asdict()})
        return {"results": results}

    def edit(
        self,
        request: Request,
        id: str,
        text: str,
        everywhere: bool = False,
        by_agent: bool = False,
        was: str | None = None,
    ) -> View:
        """`was` is the text that the caller began from, if a newer one must not be overwritten.

        An agent's edit of a rule leaves the rule as it is, and gives a note beside it.
        """
        text = _checked(text)
        with self._changing(request, id, everywhere) as (change, memory):
            if was is not None and memory.text not in (was, text):
                raise ForewordError(f"{memory.label} was edited elsewhere, so nothing was saved")
            if rule := memory.label if by_agent and memory.is_rule else None:
                draft = Draft(text=text, scope=Scope(memory.project_id), origin="agent")
                memory = change.learn(draft, memory).memory or memory
            else:
                memory = change.edit(memory, text, by_agent)
        self._index.keep_up(request, delay=0)
        return self._described(memory)[0] | {"beside": rule}

    def forget(
        self, request: Request, id: str, everywhere: bool = False, by_agent: bool = False
    ) -> Forgotten:
        """Returns when no byte of the memory is left in its tables or its index."""
        if id.startswith(LABEL_PREFIX):
            if by_agent:
                raise _users_only("forget what is on the server", "forget", id)
            self._server.forget(request, id)
            return {"id": id, "restored": []}
        with self._changing(request, id, everywhere) as (change, memory):
            if by_agent and memory.is_rule:
                raise _users_only("forget a rule", "forget", id)
            restored = change.forget(memory)
            erasing.note_deleted_memory(self._database)
        self._index.settle()
        erasing.erase_memories(self._database)
        return {"id": memory.label, "uuid": memory.uuid, "restored": self._described(*restored)}

    def pin(
        self,
        request: Request,
        id: str,
        pinned: bool = True,
        everywhere: bool = False,
        by_agent: bool = False,
    ) -> View:
        """Pinning a note makes it a rule."""
        if by_agent:
            verb = "pin" if pinned else "unpin"
            raise _users_only(f"{verb} a memory", verb, id)
        with self._changing(request, id, everywhere) as (change, memory):
            standing = "rule" if pinned else memory.standing
            memory = store.change(change.connection, memory, pinned=pinned, standing=standing)
        return self._described(memory)[0]

    def review(
        self,
        request: Request,
        id: str,
        status: Literal["approved", "rejected"],
        everywhere: bool = False,
        by_agent: bool = False,
        replaces: str | None = None,
    ) -> View:
        """`replaces` names a memory that gives way to the approved one."""
        if by_agent and status == "approved":
            arguments = f"{id} --replaces {replaces}" if replaces else id
            raise _users_only("approve a memory", "approve", arguments)
        restored, superseded = list[Memory](), list[Memory]()
        visible = self._visible(request, everywhere)
        with self._changing(request, id, everywhere) as (change, memory):
            if by_agent and memory.is_rule:
                raise _users_only("reject a rule", "reject", id)
            if status == "rejected":
                memory, *restored = change.reject(memory)
            else:
                memory = change.approve(memory)
                if replaces:
                    old = lookup.named(change.connection, visible, replaces)
                    if old.id == memory.id:
                        raise ForewordError("a memory cannot replace itself; name another")
                    if old.superseded_by:
                        raise _replaced_already(old)
                    old, memory = change.replace(old, memory)
                    superseded.append(old)
        [view], others = self._described(memory), self._described(*superseded)
        return {**view, "restored": self._described(*restored), "superseded": others}

    def _scope(self, request: Request) -> Scope:
        return local.scope_of(self._projects.find(request))

    def _visible(
        self, request: Request, everywhere: bool = False, scope: ScopeName = "all"
    ) -> store.Condition:
        if scope == "global":
            return Scope().owns(memories)
        return memories.c.user_id == "" if everywhere else self._scope(request).sees(memories)

    def _described(self, *found: Memory) -> list[View]:
        with self._database.read() as connection:
            return views.described(connection, list(found))

    @contextmanager
    def _changing(
        self, request: Request, id: str, everywhere: bool
    ) -> Iterator[tuple[Memories, Memory]]:
        id, visible = self._stored_id(request, id), self._visible(request, everywhere)
        with self._writer.begin(self._in_its_project(request, visible, id)) as change:
            yield change, lookup.named(change.connection, visible, id)

    def _in_its_project(self, request: Request, visible: store.Condition, id: str) -> Request:
        """A memory's own project says what is redacted and sent, wherever it is changed from."""
        with self._database.read() as connection:
            project_id = lookup.named(connection, visible, id).project_id
            key = project_id and projects.get(connection, project_id).key
        return self._projects.request_about(request, key) if key else request

    def _stored_id(self, request: Request, id: str) -> str:
        """A memory on the server is first copied here, where the user's decisions are kept."""
        if id.startswith(LABEL_PREFIX):
            id = self._server.keep(request, id)
            self._index.keep_up(request)
        return id


def _replaced_already(old: Memory) -> ForewordError:
    cure = f"`foreword memory show {old.label}` names the memory that holds in its place"
    return ForewordError(f"{old.label} has been replaced already; {cure}")


def _users_only(action: str, verb: str, arguments: str) -> ForewordError:
    command = f"foreword memory {verb} {arguments}"
    cure = f"they can run `{command}` in their own terminal"
    return ForewordError(f"only the user can {action}; {cure}")


def _checked(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\0", "").removeprefix("\ufeff").strip()
    if not text:
        raise ForewordError("a memory cannot be empty; give its text")
    if len(text) > MAX_TEXT_CHARS:
        raise ForewordError(f"a memory holds at most {MAX_TEXT_CHARS:,} characters; shorten it")
    return text


def _check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise ForewordError(f"the {name} must be from {low} to {high:,}, not {value}")
