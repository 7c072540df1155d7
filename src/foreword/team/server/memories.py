"""What one caller can do. The REST routes and the MCP tools both come here."""

from sqlalchemy import select, update

from foreword.memory import store
from foreword.memory.memserv import columns_of
from foreword.memory.operations import Memories
from foreword.memory.records import fingerprint
from foreword.memory.store import unindexed
from foreword.storage.tables.memory import memories
from foreword.storage.tables.server import served_memories
from foreword.team.server import access, ingest, schemas, serializers, tags
from foreword.team.server.backend import Backend
from foreword.team.server.keys import Caller
from foreword.team.server.search import keyword, semantic
from foreword.team.server.serializers import Json

MAX_BULK = 1000
SAMPLES = 10


class ServedMemories:
    def __init__(self, backend: Backend, caller: Caller) -> None:
        self._backend = backend
        self._caller = caller

    def add(self, body: schemas.Add) -> Json:
        return ingest.add(self._backend, access.owner(self._caller, body.user_id), body)

    def search(self, body: schemas.Search) -> Json:
        if not body.query.strip():
            return {"results": []}
        if body.mode == "keyword":
            found = keyword.search(self._backend, self._caller, body)
            return {"results": [serializers.keyword_hit(memory) for memory in found]}
        return {"results": semantic.search(self._backend, self._caller, body)}

    def page(self, listing: schemas.Listing) -> Json:
        conditions = access.readable(self._caller, listing)
        if listing.exclude_expired:
            conditions.append(store.UNEXPIRED)
        rows = select(memories).where(*conditions).order_by(memories.c.uuid)
        if access.tagged(listing) and self._backend.store.path:
            # To find a rare tag, SQLite is ten times faster reading in order and then sorting.
            rows = select(memories).where(unindexed(*conditions)).order_by(memories.c.uuid + "")
        with self._backend.store.read() as connection:
            found = store.fetch(connection, rows.offset(listing.offset).limit(listing.limit + 1))
        position = {"limit": listing.limit, "offset": listing.offset}
        return {
            "results": [serializers.item(memory) for memory in found[: listing.limit]],
            "pagination": position | {"has_more": len(found) > listing.limit},
        }

    def get(self, memory_id: str) -> Json:
        with self._backend.store.read() as connection:
            memory = access.find(connection, self._caller, memory_id)
        return serializers.item(memory) | {"score": None}

    def update(self, memory_id: str, body: schemas.Update) -> Json:
        text = ingest.text_of(self._backend, body.content)
        if text is None and body.metadata is None:
            raise schemas.Refused(422, "Give content or metadata")
        with self._backend.write() as connection:
            memory = access.find_to_change(connection, self._caller, memory_id)
            metadata = tags.checked(_merged(memory.metadata, body.metadata), self._backend.redact)
            served: Json = {"shared": tags.is_shared(metadata)}
            if text is not None and text != memory.text:
                memory = Memories(connection).edit(memory, text)
                served["content_fp"] = metadata["content_fp"] = fingerprint(text)
            project_id = tags.project_id(connection, metadata)
            place = (memory.project_id, tags.is_shared(memory.metadata))
            memory = store.change(connection, memory, project_id=project_id, **columns_of(metadata))
            if place != (project_id, served["shared"]):  # the indexes must take it in again
                revision = store.history(connection, memory.uuid)[-1]["id"]
                store.change(connection, memory, revision=revision)
            its_row = served_memories.c.memory_id == memory.id
            connection.execute(update(served_memories).where(its_row).values(served))
        self._backend.embed_new()
        return {"message": "Memory updated"}

    def delete(self, memory_id: str) -> Json:
        with self._backend.write() as connection:
            Memories(connection).forget(access.find_to_change(connection, self._caller, memory_id))
        return {"deleted": True, "memory_id": memory_id}

    def delete_bulk(self, body: schemas.BulkDelete) -> Json:
        rows = select(memories).where(unindexed(*access.deletable(self._caller, body)))
        with self._backend.write() if body.confirm else self._backend.store.read() as connection:
            found = store.fetch(connection, rows.order_by(memories.c.id).limit(MAX_BULK + 1))
            matched = found[:MAX_BULK]
            for memory in matched if body.confirm else ():
                Memories(connection).forget(memory)
        return {
            "matched": len(matched),
            "deleted": len(matched) if body.confirm else 0,
            "dry_run": not body.confirm,
            "has_more": len(found) > MAX_BULK,
            "sample": [serializers.brief(memory) for memory in matched[:SAMPLES]],
        }

    def history(self, memory_id: str) -> Json:
        """Only for its owner: an earlier wording may be from before it was shared."""
        with self._backend.store.read() as connection:
            events = store.history(connection, memory_id)
        own = [e for e in events if self._caller.is_admin or e["user_id"] == self._caller.user_id]
        return {"history": serializers.history(own)}


def _merged(metadata: Json, changes: Json | None) -> Json:
    """A null removes its key."""
    removed = {key for key, value in (changes or {}).items() if value is None}
    return {key: value for key, value in (metadata | (changes or {})).items() if key not in removed}
