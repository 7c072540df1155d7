"""Searching the server for a prompt, while the local sources work."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from sqlalchemy import Connection, select

from foreword.core.log import Log
from foreword.core.request import Request
from foreword.history import pauses
from foreword.memory.memserv import OWN_ID, Item
from foreword.storage.database import Database
from foreword.storage.tables.remote import remote_copies as copies
from foreword.team.client.api import Client, RemoteError, client_of
from foreword.text.cutting import cut

AREA = "remote recall"
MAX_QUERY_BYTES = 2000
MAX_MEMORY_BYTES = 2000
# memserv cannot filter by repository, so more is asked for than will be used.
ASKED = 25
SEARCH_SECONDS = 5.0


def begin(
    log: Log,
    database: Database,
    request: Request,
    prompt: str,
    repository: str | None,
    deadline: float,
) -> Callable[[], list[Item]]:
    """Start the search. What this returns waits for it, but never past `remote.timeout`."""
    if not request.settings.remote.enabled or pauses.paused_since(request.home):
        return list
    try:
        client = client_of(request)
    except RemoteError as error:
        log.fault(request.fault_area(AREA), error)
        return list
    if not client.search_cooldown.is_over:
        return list
    deadline = min(deadline, time.monotonic() + request.settings.remote.timeout / 1000)
    answer: Future[list[Item]] = Future()

    def search() -> None:
        found: list[Item] = []
        with log.guard(request.fault_area(AREA)):
            found = _search(database, request, client, prompt, repository)
        answer.set_result(found)

    def wait() -> list[Item]:
        try:
            return answer.result(max(0.0, deadline - time.monotonic()))
        except TimeoutError:
            client.search_cooldown.start()  # until the search shows that the delay was ours
            return []

    threading.Thread(target=search, daemon=True).start()
    return wait


def _search(
    database: Database, request: Request, client: Client, prompt: str, repository: str | None
) -> list[Item]:
    query = cut(request.redact(prompt), MAX_QUERY_BYTES)
    body = {"query": query, "limit": ASKED, "exclude_expired": True, "repository": repository}
    client.warm_up()
    started = time.monotonic()
    try:
        items = client.search(body, SEARCH_SECONDS)
    except RemoteError:
        client.search_cooldown.start()
        raise
    if (milliseconds := (time.monotonic() - started) * 1000) > request.settings.remote.timeout:
        raise RemoteError(
            f"{client.url} took {milliseconds:.0f} ms", "raise the remote.timeout setting"
        )
    client.search_cooldown.reset()
    client.send_cooldown.reset()
    wanted = [i for i in items[:ASKED] if i.repository in (None, repository) and i.is_current]
    with database.read() as connection:
        wanted = from_elsewhere(connection, wanted)
    for item in wanted:
        item.memory = cut(request.redact(item.memory), MAX_MEMORY_BYTES)
    return [item for item in wanted if item.memory]


def from_elsewhere(connection: Connection, items: list[Item]) -> list[Item]:
    """The local store speaks for what was sent from here or pulled, the forgotten too."""
    names = [item.id for item in items] + [str(item.tags.get(OWN_ID)) for item in items]
    known = set(connection.scalars(select(copies.c.memory).where(copies.c.memory.in_(names))))
    return [item for item in items if not {item.id, str(item.tags.get(OWN_ID))} & known]
