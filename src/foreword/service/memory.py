"""Saving, finding and changing memories. A caller sees its project's and the global ones.

`by_agent` says that an agent is asking, which may write notes but leaves rules to the user.
"""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, select

from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory import conflicts, local, lookup, sources, store, views
from foreword.memory.capture.worker import CaptureWorker
from foreword.memory.index import MemoryIndex
from foreword.memory.lookup import ScopeName, State
from foreword.memory.memserv import columns_of, redacted
from foreword.memory.recall import remarks
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Scope, Standing
from foreword.service.learn import background
from foreword.service.operations import operation
from foreword.storage import erasing
from foreword.storage.database import Database
from foreword.storage.tables.memory import memories
from foreword.team import client as remote
from foreword.team.client import team
from foreword.text.plurals import counted

MAX_LIMIT = 100_000
MAX_SEARCH_LIMIT = 1000
MAX_REVIEWED_RULES = 200  # each costs a search of the history

Json = dict[str, Any]


def on_start(request: Request) -> None:
    on_messages(request)


def on_event(request: Request, event: Event) -> None:
    request.runtime.get(CaptureWorker).meet(request, event)
    if event.kind is Kind.PROMPT:
        request.runtime.get(CaptureWorker).wake(request)
    background.on_event(request, event)


def on_messages(request: Request) -> None:
    request.runtime.get(CaptureWorker).wake(request)
    request.runtime.get(MemoryIndex).keep_up(request)


def status(request: Request) -> dict[str, object]:
    current = select(func.count(), func.count().filter(memories.c.pinned)).where(
        lookup.visible(request), store.is_current()
    )
    with request.runtime.get(Database).read() as connection:
        count, pinned = connection.execute(current).one()
    parts = [counted(count, "memory")]
    parts += [f"{pinned:,} pinned"] if pinned else []
    parts += [] if request.settings.capture else ["capture is off"]
    parts += [] if request.settings.memory_recall else ["recall is off"]
    by_model = background.status(request)
    summary = "; ".join(filter(None, (", ".join(parts), str(by_model["summary"]))))
    return {"summary": summary, "count": count, "pinned": pinned, "llm": by_model}


def checks(request: Request) -> list[Check]:
    return [Check("memories", "ok", str(status(request)["summary"])), *background.checks(request)]


def forget_captured(
    request: Request, connection: Connection, which: ColumnElement[bool], bury: bool = True
) -> None:
    """Forget the memories that only these messages state, which are about to be deleted.

    What the user has saved, pinned or approved stays. `bury=False` is for messages that they never
    meant, such as rewound ones: the same words can then be captured from another message.
    """
    for memory in sources.stated_in(connection, which):
        if sources.detach(connection, memory, which) or memory.is_protected:
            store.erase_earlier_wordings(connection, memory)
        else:
            local.forget(request, connection, memory, bury)
    request.runtime.get(MemoryIndex).keep_up(request)


@operation
def catch_up(request: Request) -> None:
    """Return when every stored memory is searchable by words. Capture follows in the background."""
    request.runtime.get(MemoryIndex).settle()
    on_messages(request)


@operation
def add(
    request: Request,
    text: str,
    is_global: bool = False,
    pin: bool = False,
    by_agent: bool = False,
    agent_id: str | None = None,
    metadata: Json | None = None,
    expires_at: float | None = None,
    replaces: str | None = None,
) -> Json:
    """What replaces a global memory is global too."""
    text = _checked(text)
    tags = redacted(metadata or {}, request.redact)
    if by_agent and tags.get("review_status") == "approved":
        del tags["review_status"]
    columns, project = columns_of(tags), None if is_global else projects.of(request)
    replaces, visible = replaces and _stored_id(request, replaces), lookup.visible(request)
    with request.runtime.get(Database).write() as connection:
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
        outcome, memory, superseded, _ = local.learn(request, connection, draft, old)
        assert memory  # only automatic capture is ever kept out
        saved, *replaced = views.described(connection, [memory, *superseded])
    request.runtime.get(MemoryIndex).keep_up(request, delay=0)
    return saved | {"outcome": outcome, "superseded": replaced}


@operation
def close_rules(request: Request, id: str) -> Json:
    visible, database = lookup.visible(request), request.runtime.get(Database)
    with database.read() as connection:
        memory = lookup.named(connection, visible, id)
    close = lookup.close_rules(request, memory)
    with database.read() as connection:
        return {"results": views.described(connection, close)}


@operation
def listing(
    request: Request,
    limit: int = 50,
    offset: int = 0,
    state: State = "current",
    scope: ScopeName = "all",
    pinned: bool | None = None,
    standing: Standing | None = None,
    contains: str = "",
    everywhere: bool = False,
) -> Json:
    """Newest first."""
    _check_range("limit", limit, 1, MAX_LIMIT)
    _check_range("offset", offset, 0, 2**31)
    where = [lookup.visible(request, everywhere), lookup.in_state(state), lookup.in_scope(scope)]
    where += [] if pinned is None else [memories.c.pinned == pinned]
    where += [memories.c.standing == standing] if standing else []
    where += [memories.c.text.icontains(contains, autoescape=True)] if contains else []
    with request.runtime.get(Database).read() as connection:
        found, total = lookup.page(connection, where, limit, offset)
        return {"results": views.described(connection, found), "total": total}


@operation
def shared(request: Request) -> Json:
    """Teammates' memories on the server, in the shape of `listing`."""
    return {"results": [views.of_server(item, request.redact) for item in team.shared(request)]}


@operation
def search(
    request: Request,
    query: str,
    limit: int = 10,
    mode: Literal["semantic", "keyword"] = "semantic",
    scope: ScopeName = "all",
    everywhere: bool = False,
) -> Json:
    """Current memories, best first. `keyword` looks for the query as it is written."""
    _check_range("limit", limit, 1, MAX_SEARCH_LIMIT)
    if not query.strip():
        return {"results": []}
    if mode == "keyword":
        return listing(request, limit, scope=scope, contains=query.strip(), everywhere=everywhere)
    found = lookup.search(request, query, limit, scope, everywhere)
    with request.runtime.get(Database).read() as connection:
        results = views.described(connection, [each.memory for each in found])
    for result, (_, score) in zip(results, found, strict=True):
        result["score"] = round(score, 4)
    return {"results": results}


@operation
def get(request: Request, id: str, everywhere: bool = False) -> Json:
    visible = lookup.visible(request, everywhere)
    with request.runtime.get(Database).read() as connection:
        return views.in_full(connection, lookup.named(connection, visible, id))


@operation
def pairs(request: Request, everywhere: bool = False) -> Json:
    """Memories for the user to review, each with the newer memory or the remark that doubts it."""
    visible = lookup.visible(request, everywhere)
    are_rules = [lookup.visible(request), store.is_current(), memories.c.standing == "rule"]
    results = []
    with request.runtime.get(Database).read() as connection:
        for pair in conflicts.unresolved(connection, visible):
            memory, newer = views.described(connection, list(pair))
            results.append(memory | {"conflict": newer, "remark": None})
        rules, _ = lookup.page(connection, are_rules, MAX_REVIEWED_RULES)
        found = remarks.about(request, connection, rules)
        doubted = [rule for rule in rules if rule.id in found]
        for rule, memory in zip(doubted, views.described(connection, doubted), strict=True):
            results.append(memory | {"conflict": None, "remark": found[rule.id]._asdict()})
    return {"results": results}


@operation
def edit(
    request: Request, id: str, text: str, everywhere: bool = False, by_agent: bool = False
) -> Json:
    """An agent's edit of a rule leaves the rule as it is, and gives a note beside it."""
    text, id = _checked(text), _stored_id(request, id)
    visible = lookup.visible(request, everywhere)
    with request.runtime.get(Database).write() as connection:
        memory = lookup.named(connection, visible, id)
        rule = memory.label if by_agent and memory.is_rule else None
        if rule:
            draft = Draft(text=text, scope=Scope(memory.project_id), origin="agent")
            memory = local.learn(request, connection, draft, memory).memory or memory
        else:
            memory = local.edit(request, connection, memory, text, by_agent)
        [edited] = views.described(connection, [memory])
    request.runtime.get(MemoryIndex).keep_up(request, delay=0)
    return edited | {"beside": rule}


@operation
def forget(request: Request, id: str, everywhere: bool = False, by_agent: bool = False) -> Json:
    """Returns when no byte of the memory is left in its tables or its index."""
    if id.startswith(remote.LABEL_PREFIX):
        if by_agent:
            raise _users_only("forget what is on the server", f"forget {id}")
        remote.forget(request, id)
        return {"id": id, "restored": []}
    database, index = request.runtime.get(Database), request.runtime.get(MemoryIndex)
    visible = lookup.visible(request, everywhere)
    with database.write() as connection:
        memory = lookup.named(connection, visible, id)
        if by_agent and memory.is_rule:
            raise _users_only("forget a rule", f"forget {id}")
        restored = views.described(connection, local.forget(request, connection, memory))
        erasing.note_deleted_memory(database)
    index.settle()
    erasing.finish(database)
    return {"id": memory.label, "uuid": memory.uuid, "restored": restored}


@operation
def pin(
    request: Request, id: str, pinned: bool = True, everywhere: bool = False, by_agent: bool = False
) -> Json:
    """Pinning a note makes it a rule."""
    if by_agent:
        verb = "pin" if pinned else "unpin"
        raise _users_only(f"{verb} a memory", f"{verb} {id}")
    id, visible = _stored_id(request, id), lookup.visible(request, everywhere)
    with request.runtime.get(Database).write() as connection:
        memory = lookup.named(connection, visible, id)
        standing = "rule" if pinned else memory.standing
        memory = store.mark(connection, memory, pinned=pinned, standing=standing)
        return views.described(connection, [memory])[0]


@operation
def review(
    request: Request,
    id: str,
    status: Literal["approved", "rejected"],
    everywhere: bool = False,
    by_agent: bool = False,
) -> Json:
    if by_agent and status == "approved":
        raise _users_only("approve a memory", f"approve {id}")
    id, visible = _stored_id(request, id), lookup.visible(request, everywhere)
    with request.runtime.get(Database).write() as connection:
        memory = lookup.named(connection, visible, id)
        if status == "approved":
            changed = [local.approve(request, connection, memory)]
        elif by_agent and memory.is_rule:
            raise _users_only("reject a rule", f"reject {id}")
        else:
            changed = local.reject(request, connection, memory)
        reviewed, *restored = views.described(connection, changed)
    return reviewed | {"restored": restored}


def _stored_id(request: Request, id: str) -> str:
    """A memory on the server is first copied here, where the user's decisions are kept."""
    if not id.startswith(remote.LABEL_PREFIX):
        return id
    id = team.keep(request, id)
    request.runtime.get(MemoryIndex).keep_up(request)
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
