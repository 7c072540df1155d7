"""Searching the server for a prompt, while the local sources work."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple
from urllib.parse import quote

from sqlalchemy import Connection, select

from foreword.core.log import Log
from foreword.core.request import Request
from foreword.history import pauses
from foreword.memory.memserv import OWN_ID, Item, is_current
from foreword.storage.database import Database
from foreword.storage.tables.remote import remote_copies as copies
from foreword.team.client.api import Client, RemoteError, client_of
from foreword.text.cutting import cut
from foreword.text.dates import parse_time

AREA = "remote recall"
LABEL_PREFIX = "r-"
MAX_QUERY_BYTES = 2000
MAX_MEMORY_BYTES = 2000
MAX_ID_CHARS = 64
# memserv cannot filter by repository, so more is asked for than will be used.
ASKED = 25
SEARCH_SECONDS = 5.0


class Recalled(NamedTuple):
    id: str
    label: str
    text: str
    time: float
    score: float  # the server's own, on no fixed scale


def begin(
    log: Log,
    database: Database,
    request: Request,
    prompt: str,
    repository: str | None,
    deadline: float,
) -> Callable[[], list[Recalled]]:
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
    answer: Future[list[Recalled]] = Future()

    def search() -> None:
        found: list[Recalled] = []
        with log.guard(request.fault_area(AREA)):
            found = _search(database, request, client, prompt, repository)
        answer.set_result(found)

    def wait() -> list[Recalled]:
        try:
            return answer.result(max(0.0, deadline - time.monotonic()))
        except TimeoutError:
            client.search_cooldown.start()  # until the search shows that the delay was ours
            return []

    threading.Thread(target=search, daemon=True).start()
    return wait


def _search(
    database: Database, request: Request, client: Client, prompt: str, repository: str | None
) -> list[Recalled]:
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
        raise RemoteError(f"{client.url} took {milliseconds:.0f} ms", "raise remote.timeout")
    client.search_cooldown.reset()
    client.send_cooldown.reset()
    wanted = [i for i in items[:ASKED] if i.repository in (None, repository) and is_current(i.tags)]
    with database.read() as connection:
        wanted = from_elsewhere(connection, wanted)
    return [_recalled(request, item) for item in wanted if item.memory]


def from_elsewhere(connection: Connection, items: list[Item]) -> list[Item]:
    """The local store speaks for what was sent from here or pulled, the forgotten too."""
    names = [item.id for item in items] + [str(item.tags.get(OWN_ID)) for item in items]
    known = set(connection.scalars(select(copies.c.memory).where(copies.c.memory.in_(names))))
    return [item for item in items if not {item.id, str(item.tags.get(OWN_ID))} & known]


def _recalled(request: Request, item: Item) -> Recalled:
    text = cut(request.redact(item.memory), MAX_MEMORY_BYTES)
    said_at = parse_time(item.updated_at) or parse_time(item.created_at) or time.time()
    return Recalled(
        item.id, LABEL_PREFIX + quote(item.id[:MAX_ID_CHARS]), text, said_at, item.score or 0.0
    )
