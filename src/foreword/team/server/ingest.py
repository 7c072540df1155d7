"""Storing a text as it is, what capture keeps of a conversation, or a whole memserv store."""

import hashlib
import json
import time

import msgspec
from sqlalchemy import Column, Connection, insert, select, update

from foreword.memory import store
from foreword.memory.capture.plain import plain_rules
from foreword.memory.memserv import Item, columns_of
from foreword.memory.operations import Memories
from foreword.memory.records import Draft, Memory, Scope, fingerprint
from foreword.memory.store import unindexed
from foreword.storage.tables.memory import memories, memory_tombstones
from foreword.storage.tables.server import served_memories
from foreword.team.client import importing
from foreword.team.client.api import Client
from foreword.team.server import sanitize, schemas, serializers, tags
from foreword.team.server.backend import Backend
from foreword.team.server.serializers import Json
from foreword.text.dates import parse_time
from foreword.text.frames import strip_injected

# The `agent_id` of imported notes and highlights, which quote others and decide nothing.
IMPORTER = "import:"


def add(backend: Backend, user_id: str, body: schemas.Add) -> Json:
    if text := text_of(backend, body.content):
        return _add_text(backend, _draft(backend, user_id, body, text, fingerprint(text)))
    if not body.messages:
        raise schemas.Refused(422, "Give content or messages")
    conversation: list[tuple[str, str]] = [
        (m.role, backend.redact(strip_injected(m.content))) for m in body.messages
    ]
    draft = _draft(backend, user_id, body, "", _conversation_fingerprint(conversation))
    return _add_conversation(backend, draft, conversation)


def copy(backend: Backend, client: Client, user_id: str) -> int:
    """Returns how many were new. A copy that was cut short can be run again."""
    count = 0
    for page in importing.pages(client):
        storable = sanitize.cleaned_json(json.dumps(msgspec.to_builtins(page)).encode())
        with backend.write() as connection:
            for item in msgspec.json.decode(storable, type=list[Item]):
                repository = tags.project_id(connection, {"repository": item.repository})
                scope = Scope(repository, item.user_id or user_id)
                if memory := importing.keep(connection, item, scope, backend.redact):
                    content_fp = item.tags.get("content_fp") or fingerprint(memory.text)
                    _register(connection, memory, str(content_fp))
                    count += 1
    return count


def text_of(backend: Backend, content: str | None) -> str | None:
    """What may be stored of `content`, unless that is blank."""
    text = backend.redact(content or "")
    return text if text.strip() else None


def _register(connection: Connection, memory: Memory, content_fp: str | None) -> None:
    """Add the server's own row for a memory that was just stored."""
    row = {"memory_id": memory.id, "shared": tags.is_shared(memory.metadata)}
    connection.execute(insert(served_memories), row | {"content_fp": content_fp})


def _draft(backend: Backend, user_id: str, body: schemas.Add, text: str, content_fp: str) -> Draft:
    metadata = tags.checked(body.metadata or {}, backend.redact)
    metadata.pop("content_fp", None)
    said_at = parse_time(metadata.get("created_at"))
    if said_at is not None:
        del metadata["created_at"]
    return Draft(
        text=text,
        scope=Scope(None, user_id),
        origin="user" if text else "capture",
        said_at=time.time() if said_at is None else said_at,
        agent_id=body.agent_id and backend.redact(body.agent_id),
        run_id=body.run_id and backend.redact(body.run_id),
        **columns_of(metadata | ({"content_fp": content_fp} if body.dedup else {})),
    )


def _add_text(backend: Backend, draft: Draft) -> Json:
    content_fp = draft.metadata.get("content_fp")
    with backend.write() as connection:
        draft = _placed(connection, draft)
        if known := _earlier_copy(connection, draft, memories.c.fingerprint):
            # An importer that is run again must not revive what was rejected or has expired.
            if known.is_current or (known.superseded_by and not _is_quoted(draft)):
                Memories(connection).repeat(known, draft)
            return _repeat_of(known.uuid)
        memory = store.add(connection, draft)
        _register(connection, memory, content_fp)
    backend.embed_new()
    return _added([memory])


def _earlier_copy(connection: Connection, draft: Draft, by: Column[str]) -> Memory | None:
    """What was added with no `dedup` has no `content_fp`, and does not count, as in memserv."""
    if not (content_fp := draft.metadata.get("content_fp")):
        return None
    counts = unindexed(draft.scope.owns(memories), served_memories.c.content_fp.is_not(None))
    same = select(memories).join(served_memories).where(by == content_fp, counts)
    return next(iter(store.fetch(connection, same.limit(1))), None)


def _is_quoted(draft: Draft) -> bool:
    return (draft.agent_id or "").startswith(IMPORTER)


def _add_conversation(backend: Backend, draft: Draft, conversation: list[tuple[str, str]]) -> Json:
    content_fp = draft.metadata.get("content_fp")
    with backend.write() as connection:
        draft = _placed(connection, draft)
        if known := _earlier_copy(connection, draft, served_memories.c.content_fp):
            return _repeat_of(known.uuid)
    found = [rule for role, text in conversation if role == "user" for rule in plain_rules(text)]
    # Each statement is dated a moment after the one before, which keeps their order.
    drafts = [
        msgspec.structs.replace(draft, text=statement, said_at=draft.said_at + order * 1e-6)
        for order, statement in enumerate(found)
    ]
    added = [memory for each in drafts if (memory := _capture(backend, each))]
    # Only now, so that a conversation that was cut off half way can be sent again.
    with backend.write() as connection:
        theirs = served_memories.c.memory_id.in_([memory.id for memory in added])
        connection.execute(update(served_memories).where(theirs).values(content_fp=content_fp))
    backend.embed_new()
    return _added(added)


def _capture(backend: Backend, draft: Draft) -> Memory | None:
    """Turns have no dates and hooks send them again, so known words never count as news."""
    with backend.write() as connection:
        for table in (memories, memory_tombstones):
            same = select(table.c.id).where(table.c.fingerprint == fingerprint(draft.text))
            if connection.scalar(same.where(unindexed(draft.scope.owns(table))).limit(1)):
                return None
        learned = Memories(connection).learn(draft)
        if learned.outcome != "added" or learned.memory is None:
            return None
        _register(connection, learned.memory, None)
        return learned.memory


def _placed(connection: Connection, draft: Draft) -> Draft:
    scope = Scope(tags.project_id(connection, draft.metadata), draft.scope.user_id)
    return msgspec.structs.replace(draft, scope=scope)


def _conversation_fingerprint(conversation: list[tuple[str, str]]) -> str:
    turns = (f"{role}\x1f{' '.join(text.split()).lower()}" for role, text in conversation)
    return hashlib.sha256("\x1e".join(turns).encode()).hexdigest()


def _added(added: list[Memory]) -> Json:
    return {"results": [serializers.brief(memory) | {"event": "ADD"} for memory in added]}


def _repeat_of(memory_id: str) -> Json:
    return {"results": [], "deduplicated": True, "memory_id": memory_id}
