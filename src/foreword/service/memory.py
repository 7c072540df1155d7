"""Saving, finding and changing memories. A caller sees its project's and the global ones."""

import time
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, func, select, true

from foreword.core.events import Event, Kind
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.memory import change, llm, local, remote, store, views
from foreword.memory.capture.worker import CaptureWorker
from foreword.memory.index import MemoryIndex, within
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Memory, Scope
from foreword.memory.relevance import Question
from foreword.memory.remote.items import columns_of, redacted
from foreword.service.operations import operation
from foreword.storage import erasing
from foreword.storage.database import Database
from foreword.storage.tables.history import messages
from foreword.storage.tables.memory import memories
from foreword.text.plurals import counted

MAX_LIMIT = 100_000
MAX_SEARCH_LIMIT = 1000
# A search shows more than a prompt is given, but not whatever happens to be nearest.
MIN_SEARCH_SCORE = 0.25

Json = dict[str, Any]
State = Literal["current", "superseded", "rejected", "stale", "expired", "all"]


def on_start(request: Request) -> None:
    on_messages(request)


def on_event(request: Request, event: Event) -> None:
    request.runtime.get(CaptureWorker).meet(request, event)
    if event.kind is Kind.PROMPT:
        request.runtime.get(CaptureWorker).wake(request)
    llm.on_event(request, event)


def on_messages(request: Request) -> None:
    request.runtime.get(CaptureWorker).wake(request)
    request.runtime.get(MemoryIndex).keep_up(request)


def status(request: Request) -> dict[str, object]:
    current = select(func.count(), func.count().filter(memories.c.pinned)).where(
        _visible(request), store.is_current()
    )
    with request.runtime.get(Database).read() as connection:
        count, pinned = connection.execute(current).one()
    parts = [counted(count, "memory")]
    parts += [f"{pinned:,} pinned"] if pinned else []
    parts += [] if request.settings.capture else ["capture is off"]
    parts += [] if request.settings.memory_recall else ["recall is off"]
    by_model = llm.status(request)
    summary = "; ".join(filter(None, (", ".join(parts), str(by_model["summary"]))))
    return {"summary": summary, "count": count, "pinned": pinned, "llm": by_model}


def checks(request: Request) -> list[Check]:
    return [Check("memories", "ok", str(status(request)["summary"])), *llm.checks(request)]


def forget_captured(request: Request, connection: Connection, which: ColumnElement[bool]) -> None:
    """Forget the memories that were made from these messages, which are about to be deleted."""
    is_from_them = memories.c.message_id.in_(select(messages.c.id).where(which))
    for memory in store.find(connection, is_from_them):
        local.forget(request, connection, memory)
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
    origin: Literal["user", "agent"] = "user",
    agent_id: str | None = None,
    metadata: Json | None = None,
    expires_at: float | None = None,
) -> Json:
    text = _checked(text)
    tags = redacted(metadata or {}, request.redact)
    marks = columns_of(tags)
    draft = Draft(
        text=text,
        scope=Scope(None if is_global else projects.of(request).id),
        origin=origin,
        pinned=pin,
        review_status=marks["review_status"],
        expires_at=marks["expires_at"] if expires_at is None else expires_at,
        agent_id=agent_id and request.redact(agent_id),
        metadata=tags,
    )
    with request.runtime.get(Database).write() as connection:
        outcome, memory, superseded, _ = local.learn(request, connection, draft)
        assert memory  # only automatic capture is kept out by tombstones
        saved, *replaced = views.described(connection, [memory, *superseded])
    request.runtime.get(MemoryIndex).keep_up(request, delay=0)
    return saved | {"outcome": outcome, "superseded": replaced}


@operation
def listing(
    request: Request,
    limit: int = 50,
    offset: int = 0,
    state: State = "current",
    scope: Literal["all", "project", "global"] = "all",
    pinned: bool | None = None,
    origin: str | None = None,
    review_status: str | None = None,
    contains: str = "",
    everywhere: bool = False,
) -> Json:
    """Newest first."""
    _check_range("limit", limit, 1, MAX_LIMIT)
    _check_range("offset", offset, 0, 2**31)
    exact = {"pinned": pinned, "origin": origin, "review_status": review_status}
    where = [_visible(request, everywhere), _in_state(state), _in_scope(scope)]
    where += [memories.c[name] == value for name, value in exact.items() if value is not None]
    where += [memories.c.text.icontains(contains, autoescape=True)] if contains else []
    newest = memories.c.said_at.desc(), memories.c.id.desc()
    # Sorting ids costs far less than sorting whole rows.
    ids = select(memories.c.id).where(*where).order_by(*newest).limit(limit).offset(offset)
    page = select(memories).where(memories.c.id.in_(ids.correlate(None))).order_by(*newest)
    with request.runtime.get(Database).read() as connection:
        found = store.fetch(connection, page)
        is_all = not offset and len(found) < limit
        total = len(found) if is_all else connection.scalar(select(func.count()).where(*where))
        return {"results": views.described(connection, found), "total": total}


@operation
def search(
    request: Request,
    query: str,
    limit: int = 10,
    mode: Literal["semantic", "keyword"] = "semantic",
    scope: Literal["all", "project", "global"] = "all",
    everywhere: bool = False,
) -> Json:
    """Current memories, best first. `keyword` looks for the query as it is written."""
    _check_range("limit", limit, 1, MAX_SEARCH_LIMIT)
    if not query.strip():
        return {"results": []}
    if mode == "keyword":
        return listing(request, limit, scope=scope, contains=query.strip(), everywhere=everywhere)
    index, question = request.runtime.get(MemoryIndex), Question(query)
    where = within(Scope() if scope == "global" else local.scope_of(request))
    where = where._replace(scopes=None) if everywhere and scope != "global" else where
    # Some of those found are no longer current.
    meaning = index.meaning(request, query, wait=True)
    hits = index.patiently(lambda: index.search(query, meaning, where, 2 * limit + 10))
    by_words = {hit.passage.row.id for hit in hits if hit.bm25}
    with request.runtime.get(Database).read() as connection:
        best: dict[int, tuple[float, Memory]] = {}
        for found, passage, cosine in index.found(connection, hits):
            score = question.judge(passage.text, cosine).score
            memory = change.current_form(connection, found)
            is_wanted = memory and (scope != "project" or memory.project_id)
            if memory and is_wanted and (score >= MIN_SEARCH_SCORE or found.revision in by_words):
                best[memory.id] = max(score, best.get(memory.id, (0.0,))[0]), memory
        ranked = sorted(best.values(), key=lambda pair: (-pair[0], -pair[1].said_at))[:limit]
        results = views.described(connection, [memory for _, memory in ranked])
    scores = [{"score": round(score, 4)} for score, _ in ranked]
    return {"results": [result | score for result, score in zip(results, scores, strict=True)]}


@operation
def get(request: Request, id: str, everywhere: bool = False) -> Json:
    with request.runtime.get(Database).read() as connection:
        return views.in_full(connection, _named(connection, _visible(request, everywhere), id))


@operation
def edit(request: Request, id: str, text: str, everywhere: bool = False) -> Json:
    visible = _visible(request, everywhere)
    with request.runtime.get(Database).write() as connection:
        memory = local.edit(request, connection, _named(connection, visible, id), _checked(text))
        [edited] = views.described(connection, [memory])
    request.runtime.get(MemoryIndex).keep_up(request, delay=0)
    return edited


@operation
def forget(request: Request, id: str, everywhere: bool = False) -> Json:
    """Returns when no byte of the memory is left in its tables or its index."""
    if id.startswith(remote.LABEL_PREFIX):
        remote.forget(request, id)
        return {"id": id}
    database, index = request.runtime.get(Database), request.runtime.get(MemoryIndex)
    visible = _visible(request, everywhere)
    with database.write() as connection:
        memory = _named(connection, visible, id)
        local.forget(request, connection, memory)
        erasing.note_deleted_memory(database)
    index.settle()
    erasing.finish(database)
    return {"id": memory.label, "uuid": memory.uuid}


@operation
def pin(request: Request, id: str, pinned: bool = True, everywhere: bool = False) -> Json:
    visible = _visible(request, everywhere)
    with request.runtime.get(Database).write() as connection:
        memory = store.mark(connection, _named(connection, visible, id), pinned=pinned)
        if pinned:
            memory = store.mark(connection, memory, standing="rule")
        return views.described(connection, [memory])[0]


@operation
def review(
    request: Request,
    id: str,
    status: Literal["approved", "rejected", "unreviewed"],
    everywhere: bool = False,
) -> Json:
    """Approving a superseded memory says that it holds after all."""
    visible = _visible(request, everywhere)
    with request.runtime.get(Database).write() as connection:
        before = _named(connection, visible, id)
        memory = store.mark(
            connection, before, note=status, review_status=status, reviewed_at=time.time()
        )
        if status == "approved":
            memory = store.mark(connection, memory, "RESTORE", "approved", superseded_by=None)
            memory = store.mark(connection, memory, standing="rule")
        if memory.state != before.state:
            remote.publish(request, connection, memory)
        return views.described(connection, [memory])[0]


def _visible(request: Request, everywhere: bool = False) -> ColumnElement[bool]:
    return memories.c.user_id == "" if everywhere else local.scope_of(request).sees(memories)


def _in_scope(scope: str) -> ColumnElement[bool]:
    project = memories.c.project_id
    return {"all": true(), "project": project.is_not(None), "global": project.is_(None)}[scope]


def _in_state(state: State) -> ColumnElement[bool]:
    conditions = {
        "all": true(),
        "current": store.is_current(),
        "superseded": memories.c.superseded_by.is_not(None),
        "expired": memories.c.expires_at <= time.time(),
    }
    return conditions.get(state, memories.c.review_status == state)


def _named(connection: Connection, visible: ColumnElement[bool], id: str) -> Memory:
    name = id.strip().lower()
    is_named = memories.c.label.in_([name, f"m-{name}"]) | (memories.c.uuid == name)
    if not (found := store.find(connection, visible, is_named)):
        raise ForewordError(
            f"there is no memory {id[:50]!r} here; see `foreword memory list --all`"
        )
    return found[0]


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
