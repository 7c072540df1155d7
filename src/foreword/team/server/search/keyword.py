"""Keyword search: the newest memories that contain a text, in any case."""

from sqlalchemy import select

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.storage.tables.memory import memories
from foreword.team.server import access
from foreword.team.server.backend import Backend
from foreword.team.server.keys import Caller
from foreword.team.server.schemas import Refused, Search
from foreword.team.server.search.index import of_revisions, scopes

MAX_KEYWORD_CHARS = 1000
# This many candidates are read, until there are enough hits. After that, every row is.
KEYWORD_STEPS = (128, 1024, 8192)


def search(backend: Backend, caller: Caller, body: Search) -> list[Memory]:
    if len(text := body.query.strip()) > MAX_KEYWORD_CHARS:
        raise Refused(422, f"A keyword query has at most {MAX_KEYWORD_CHARS} characters")
    conditions = [*access.searchable(caller, body), store.contains(text)]
    newest = memories.c.said_at.desc(), memories.c.revision.desc()
    among = of_revisions(backend.store, *conditions).order_by(*newest).limit(body.limit)
    candidates = backend.trigrams.candidates(text, scopes(caller, body))
    with backend.store.read() as connection:
        for count in KEYWORD_STEPS:
            found = store.fetch(connection, among, revisions=candidates[:count].tolist())
            if len(found) == body.limit or len(candidates) <= count:
                return found
        rows = select(memories).where(*conditions)
        return store.fetch(connection, rows.order_by(*newest).limit(body.limit))
