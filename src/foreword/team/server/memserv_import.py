"""Moving in from memserv: its memories keep their ids, dates and metadata."""

import json

import msgspec

from foreword.core.request import Request
from foreword.memory.memserv import Item
from foreword.memory.records import Scope, fingerprint
from foreword.team.client import importing
from foreword.team.client.api import client_of
from foreword.team.server import ingest, sanitize, tags
from foreword.team.server.backend import Backend


def copy(request: Request, backend: Backend, url: str, user_id: str) -> int:
    """Returns how many were new. A copy that was cut short can be run again."""
    count = 0
    for page in importing.pages(client_of(request, url)):
        storable = sanitize.cleaned_json(json.dumps(msgspec.to_builtins(page)).encode())
        with backend.write() as connection:
            for item in msgspec.json.decode(storable, type=list[Item]):
                repository = tags.project_id(connection, {"repository": item.repository})
                scope = Scope(repository, item.user_id or user_id)
                draft = importing.draft_of(item, scope, backend.redact)
                if memory := importing.keep(connection, item, draft):
                    content_fp = item.tags.get("content_fp") or fingerprint(memory.text)
                    ingest.register(connection, memory, str(content_fp))
                    count += 1
    return count
