"""What stays of a forgotten text: enough to keep it out, and nothing that can be read."""

import time

from sqlalchemy import Connection, insert

from foreword.memory.records import Memory, fingerprint
from foreword.storage.tables.memory import memory_tombstones


def bury(connection: Connection, memory: Memory, text: str) -> None:
    row = {
        "memory": memory.uuid,
        "user_id": memory.user_id,
        "project_id": memory.project_id,
        "fingerprint": fingerprint(text),
        "sketch": [],
        "said_at": memory.created_at,
        "time": time.time(),
    }
    connection.execute(insert(memory_tombstones), row)
