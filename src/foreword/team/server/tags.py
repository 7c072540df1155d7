"""The tags in a memory's `metadata`: their limits, and those that the server acts on."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, insert, select

from foreword.memory.memserv import redacted
from foreword.storage.tables.history import projects
from foreword.team.server.schemas import MAX_METADATA_BYTES, MAX_NAME_CHARS, Refused


def checked(tags: dict[str, Any], redact: Callable[[str], str]) -> dict[str, Any]:
    """A copy without secrets."""
    if len(json.dumps(tags, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise Refused(422, f"metadata is over {MAX_METADATA_BYTES >> 10} KB")
    repository = tags.get("repository") or ""
    if not isinstance(repository, str) or len(repository) > MAX_NAME_CHARS:
        raise Refused(
            422, f"metadata.repository must be text of at most {MAX_NAME_CHARS} characters"
        )
    return dict(redacted(tags, redact))


def is_shared(tags: dict[str, Any]) -> bool:
    """A global memory is never shared, whatever it says."""
    return tags.get("shared") is True and bool(tags.get("repository"))


def project_id(connection: Connection, tags: dict[str, Any]) -> int | None:
    """The row of the memory's repository, which is added if it is new."""
    if not (key := tags.get("repository")):
        return None
    known = select(projects.c.id).where(projects.c.key == key)
    if connection.scalar(known) is None:
        connection.execute(insert(projects).values(key=key, name=key, has_remote=True, folder=""))
    return int(connection.scalars(known).one())
