"""Keyword search: the newest memories that contain a text, in any case."""

import re

from sqlalchemy import select

from foreword.memory import store
from foreword.memory.records import Memory
from foreword.storage.tables.memory import memories
from foreword.team.server import access
from foreword.team.server.backend import Backend
from foreword.team.server.database import reading
from foreword.team.server.keys import Caller
from foreword.team.server.schemas import Refused, Search
from foreword.team.server.search.index import scopes
from foreword.team.server.search.nearest import fetch, select_candidates

MAX_KEYWORD_CHARS = 1000
# This many candidates are read, until there are enough hits. After that, every row is.
KEYWORD_STEPS = (128, 1024, 8192)


def search(backend: Backend, caller: Caller, body: Search) -> list[Memory]:
    """Superseded memories too, so that whatever was stored can be found by its own words."""
    text = body.query.strip()
    conditions = [*access.searchable(caller, body), _contains(text)]
    newest = memories.c.said_at.desc(), memories.c.revision.desc()
    among = select_candidates(backend, *conditions).order_by(*newest).limit(body.limit)
    candidates = backend.trigrams.candidates(text, scopes(caller, body))
    with reading(backend.store) as connection:
        for count in KEYWORD_STEPS:
            found = fetch(connection, among, candidates[:count].tolist())
            if len(found) == body.limit or len(candidates) <= count:
                return found
        rows = select(memories).where(*conditions)
        return store.fetch(connection, rows.order_by(*newest).limit(body.limit))


def _contains(text: str) -> access.Condition:
    if len(text) > MAX_KEYWORD_CHARS:
        raise Refused(422, f"A keyword query has at most {MAX_KEYWORD_CHARS} characters")
    if text.isascii():
        return memories.c.text.icontains(text, autoescape=True)
    # Neither database can be relied on to know the case of other letters.
    cases = (
        {c for c in (letter, letter.lower(), letter.upper()) if len(c) == 1} for letter in text
    )
    return memories.c.text.regexp_match("".join(f"[{re.escape(''.join(c))}]" for c in cases))
