"""Reading a whole memserv store, to keep it here."""

from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import Connection

from foreword.errors import ForewordError
from foreword.memory import store
from foreword.memory.memserv import Item, columns_of, redacted
from foreword.memory.records import MAX_TEXT_CHARS, Draft, Memory, Scope
from foreword.team.client.api import Client, RemoteError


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


def keep(
    connection: Connection, item: Item, scope: Scope, redact: Callable[[str], str]
) -> Memory | None:
    """Store it under its own id and dates, unless it is here already or was forgotten here."""
    if store.history(connection, item.id):
        return None
    draft = Draft(
        text=redact(item.memory)[:MAX_TEXT_CHARS],
        scope=scope,
        origin="import",
        said_at=item.said_at,
        agent_id=item.agent_id,
        run_id=item.run_id,
        **columns_of(redacted(item.tags, redact)),
    )
    successor = item.tags.get("superseded_by")
    rest: dict[str, Any] = {
        "updated_at": item.changed_at,
        "superseded_by": successor if isinstance(successor, str) else None,
    }
    return store.add(connection, draft, item.id, **rest)
