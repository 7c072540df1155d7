"""Saving, finding and changing memories. A caller sees its project's and the global ones.

`by_agent` says that an agent is asking, which may write notes but leaves rules to the user.
"""

from typing import Any, Literal, NotRequired, Protocol, TypedDict

from sqlalchemy import func, select

from foreword.core.health import Status
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.index import HistoryIndex
from foreword.history.projects import Projects
from foreword.memory import conflicts, local, lookup, store, views
from foreword.memory.local import MemoryWriter
from foreword.memory.lookup import ScopeName, State
from foreword.memory.memserv import LABEL_PREFIX, columns_of, redacted
from foreword.memory.recall import remarks
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Scope, Standing
from foreword.memory.views import View
from foreword.storage import erasing
from foreword.storage.tables.memory import memories
from foreword.text.plurals import counted

MAX_LIMIT = 100_000
MAX_SEARCH_LIMIT = 1000
MAX_REVIEWED_RULES = 200  # each costs a search of the history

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


class Memories:
    def __init__(
        self, projects: Projects, writer: MemoryWriter, history: HistoryIndex, server: Server
    ) -> None:
        self._projects = projects
        self._writer = writer
        self._history = history
        self._server = server
        self._database, self._index = writer.database, writer.index

    def _scope(self, request: Request) -> Scope:
        return local.scope_of(self._projects.find(request))

    def status(self, request: Request, by_model: Status) -> Status:
        current = select(func.count(), func.count().filter(memories.c.pinned)).where(
            lookup.visible(self._scope(request)), store.is_current()
        )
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
        replaces, visible = (
            replaces and self._stored_id(request, replaces),
            lookup.visible(self._scope(request)),
        )
        with self._database.write() as connection:
            old = None if replaces is None else lookup.named(connection, visible, replaces)
            if old and old.superseded_by:
                raise ForewordError(f"{old.label} is replaced already; see `foreword memory list`")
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
            outcome, memory, superseded, _ = self._writer.learn(request, connection, draft, old)
            assert memory  # only automatic capture is ever kept out
            saved, *replaced = views.described(connection, [memory, *superseded])
        self._index.keep_up(request, delay=0)
        return {**saved, "outcome": outcome, "superseded": replaced}

    def close_rules(self, request: Request, id: str) -> Results:
        visible, database = lookup.visible(self._scope(request)), self._database
        with database.read() as connection:
            memory = lookup.named(connection, visible, id)
        close = lookup.close_rules(self._index, request, self._scope(request), memory)
        with database.read() as connection:
            return {"results": views.described(connection, close)}

    def listing(
        self,
        request: Request,
        limit: int = 50,
        offset: int = 0,
        state: State = "current",
        scope: ScopeName = "all",
        pinned: bool | None = None,
        standing: Standing | None = None,
        contains: str = "",
        everywhere: bool = False,
    ) -> Results:
        """Newest first."""
        _check_range("limit", limit, 1, MAX_LIMIT)
        _check_range("offset", offset, 0, 2**31)
        where = [
            lookup.visible(self._scope(request), everywhere),
            lookup.in_state(state),
            lookup.in_scope(scope),
        ]
        where += [] if pinned is None else [memories.c.pinned == pinned]
        where += [memories.c.standing == standing] if standing else []
        where += [memories.c.text.icontains(contains, autoescape=True)] if contains else []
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
    ) -> Results:
        """Current memories, best first. `keyword` looks for the query as it is written."""
        _check_range("limit", limit, 1, MAX_SEARCH_LIMIT)
        if not query.strip():
            return {"results": []}
        if mode == "keyword":
            return self.listing(
                request, limit, scope=scope, contains=query.strip(), everywhere=everywhere
            )
        found = lookup.search(
            self._index, request, self._scope(request), query, limit, scope, everywhere
        )
        with self._database.read() as connection:
            results = views.described(connection, [each.memory for each in found])
        for result, (_, score) in zip(results, found, strict=True):
            result["score"] = round(score, 4)
        return {"results": results}

    def get(self, request: Request, id: str, everywhere: bool = False) -> View:
        visible = lookup.visible(self._scope(request), everywhere)
        with self._database.read() as connection:
            return views.in_full(connection, lookup.named(connection, visible, id))

    def pairs(self, request: Request, everywhere: bool = False) -> Results:
        """Memories to review, each with the newer memory or the remark that doubts it."""
        visible = lookup.visible(self._scope(request), everywhere)
        are_rules = [
            lookup.visible(self._scope(request)),
            store.is_current(),
            memories.c.standing == "rule",
        ]
        results: list[View] = []
        with self._database.read() as connection:
            for pair in conflicts.unresolved(connection, visible):
                memory, newer = views.described(connection, list(pair))
                results.append(memory | {"conflict": newer, "remark": None})
            rules, _ = lookup.page(connection, are_rules, MAX_REVIEWED_RULES)
            found = remarks.about(self._history, connection, self._scope(request), rules)
            doubted = [rule for rule in rules if rule.id in found]
            for rule, memory in zip(doubted, views.described(connection, doubted), strict=True):
                results.append(memory | {"conflict": None, "remark": found[rule.id]._asdict()})
        return {"results": results}

    def edit(
        self, request: Request, id: str, text: str, everywhere: bool = False, by_agent: bool = False
    ) -> View:
        """An agent's edit of a rule leaves the rule as it is, and gives a note beside it."""
        text, id = _checked(text), self._stored_id(request, id)
        visible = lookup.visible(self._scope(request), everywhere)
        with self._database.write() as connection:
            memory = lookup.named(connection, visible, id)
            rule = memory.label if by_agent and memory.is_rule else None
            if rule:
                draft = Draft(text=text, scope=Scope(memory.project_id), origin="agent")
                memory = self._writer.learn(request, connection, draft, memory).memory or memory
            else:
                memory = self._writer.edit(request, connection, memory, text, by_agent)
            [edited] = views.described(connection, [memory])
        self._index.keep_up(request, delay=0)
        return edited | {"beside": rule}

    def forget(
        self, request: Request, id: str, everywhere: bool = False, by_agent: bool = False
    ) -> Forgotten:
        """Returns when no byte of the memory is left in its tables or its index."""
        if id.startswith(LABEL_PREFIX):
            if by_agent:
                raise _users_only("forget what is on the server", f"forget {id}")
            self._server.forget(request, id)
            return {"id": id, "restored": []}
        database = self._database
        visible = lookup.visible(self._scope(request), everywhere)
        with database.write() as connection:
            memory = lookup.named(connection, visible, id)
            if by_agent and memory.is_rule:
                raise _users_only("forget a rule", f"forget {id}")
            restored = views.described(connection, self._writer.forget(request, connection, memory))
            erasing.note_deleted_memory(database)
        self._index.settle()
        erasing.finish(database)
        return {"id": memory.label, "uuid": memory.uuid, "restored": restored}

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
            raise _users_only(f"{verb} a memory", f"{verb} {id}")
        id, visible = self._stored_id(request, id), lookup.visible(self._scope(request), everywhere)
        with self._database.write() as connection:
            memory = lookup.named(connection, visible, id)
            standing = "rule" if pinned else memory.standing
            memory = store.mark(connection, memory, pinned=pinned, standing=standing)
            return views.described(connection, [memory])[0]

    def review(
        self,
        request: Request,
        id: str,
        status: Literal["approved", "rejected"],
        everywhere: bool = False,
        by_agent: bool = False,
    ) -> View:
        if by_agent and status == "approved":
            raise _users_only("approve a memory", f"approve {id}")
        id, visible = self._stored_id(request, id), lookup.visible(self._scope(request), everywhere)
        with self._database.write() as connection:
            memory = lookup.named(connection, visible, id)
            if status == "approved":
                changed = [self._writer.approve(request, connection, memory)]
            elif by_agent and memory.is_rule:
                raise _users_only("reject a rule", f"reject {id}")
            else:
                changed = self._writer.reject(request, connection, memory)
            reviewed, *restored = views.described(connection, changed)
        return {**reviewed, "restored": restored}

    def _stored_id(self, request: Request, id: str) -> str:
        """A memory on the server is first copied here, where the user's decisions are kept."""
        if not id.startswith(LABEL_PREFIX):
            return id
        id = self._server.keep(request, id)
        self._index.keep_up(request)
        return id


def _users_only(action: str, command: str) -> ForewordError:
    cure = f"they can run `foreword memory {command}` in their own terminal"
    return ForewordError(f"only the user can {action}; {cure}")


def _checked(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\0", "").removeprefix("\ufeff").strip()
    if not text:
        raise ForewordError("the memory is empty; give its text")
    if len(text) > MAX_TEXT_CHARS:
        raise ForewordError(f"a memory holds at most {MAX_TEXT_CHARS:,} characters; shorten it")
    return text


def _check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise ForewordError(f"the {name} cannot be {value}; give {low} to {high:,}")
