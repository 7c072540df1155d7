"""Reading a whole memserv store, to keep it here."""

import time
from collections.abc import Callable, Iterator

from sqlalchemy import Connection, update

from foreword.errors import ForewordError
from foreword.memory import store
from foreword.memory.memserv import Item, columns_of, redacted
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Memory, Scope
from foreword.storage.tables.memory import memories
from foreword.team.client.api import Client, RemoteError
from foreword.text.dates import parse_time


def pages(client: Client) -> Iterator[list[Item]]:
    """A server that will not list everything is an error, after all that it did list."""
    count = 0
    try:
        for page in client.pages():
            count += len(page)
            yield [item for item in page if item.memory.strip()]
    except RemoteError as error:
        if error.status == 422 and count:
            raise ForewordError(
                f"{client.url} lists only its first {count} memories, which were kept;"
                " delete those there, and import again for the rest"
            ) from None
        raise


def draft_of(item: Item, scope: Scope, redact: Callable[[str], str]) -> Draft:
    return Draft(
        text=redact(item.memory)[:MAX_TEXT_CHARS],
        scope=scope,
        origin="import",
        said_at=item.said_at,
        agent_id=item.agent_id,
        run_id=item.run_id,
        **columns_of(redacted(item.tags, redact)),
    )


def keep(connection: Connection, item: Item, draft: Draft) -> Memory | None:
    """Store it under its own id and dates, unless it is here already or was forgotten here."""
    if store.history(connection, item.id):
        return None
    memory = store.add(connection, draft, item.id)
    successor = item.tags.get("superseded_by")
    rest = {
        "updated_at": min(parse_time(item.updated_at) or memory.created_at, time.time()),
        "superseded_by": successor if isinstance(successor, str) else None,
    }
    connection.execute(update(memories).where(memories.c.id == memory.id).values(rest))
    return memory
