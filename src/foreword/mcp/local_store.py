"""The daemon's memories in memserv's shapes: one project's, and the user's global ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foreword.app import operations
from foreword.daemon import link
from foreword.mcp.memory_tools import Json, Mode
from foreword.mcp.recency import by_recency
from foreword.text.dates import format_time

_KEPT = ("score", "standing", "scope", "state", "agent_id", "run_id", "metadata")


class LocalStore:
    def __init__(self, folder: Path) -> None:
        self._daemon = link.Caller(folder)

    def add(self, content: str, agent_id: str | None, metadata: Json | None) -> Json:
        saved = self._daemon.call(
            operations.MEMORY_ADD, text=content, by_agent=True, agent_id=agent_id, metadata=metadata
        )
        if saved["outcome"] == "repeated":
            return {"results": [], "deduplicated": True, "memory_id": saved["id"]}
        return {"results": [{"id": saved["id"], "memory": saved["text"], "event": "ADD"}]}

    def search(self, query: str, limit: int, recency_weight: float, mode: Mode) -> Json:
        found = self._daemon.read(operations.MEMORY_SEARCH, query=query, limit=limit, mode=mode)[
            "results"
        ]
        weight = recency_weight if mode == "semantic" else 0
        return {"results": by_recency([_item(memory) for memory in found], weight)}

    def page(self, limit: int, offset: int) -> Json:
        page = self._daemon.read(operations.MEMORY_LISTING, limit=limit, offset=offset)
        has_more = offset + limit < page["total"]
        return {
            "results": [_item(memory) for memory in page["results"]],
            "pagination": {"limit": limit, "offset": offset, "has_more": has_more},
        }

    def get(self, memory_id: str) -> Json:
        return _item(self._daemon.read(operations.MEMORY_GET, id=memory_id))

    def update(self, memory_id: str, content: str) -> Json:
        edited = self._daemon.call(
            operations.MEMORY_EDIT, id=memory_id, text=content, by_agent=True
        )
        if not edited["beside"]:
            return {"message": "Memory updated"}
        message = "Only the user can change a rule. It stays, and your text is a note beside it"
        return {"message": message, "memory_id": edited["id"]}

    def delete(self, memory_id: str) -> Json:
        self._daemon.call(operations.MEMORY_FORGET, id=memory_id, by_agent=True)
        return {"deleted": True, "memory_id": memory_id}


def _item(memory: Mapping[str, Any]) -> Json:
    dates = {name: format_time(memory[name]) for name in ("created_at", "updated_at")}
    rest = {name: memory[name] for name in _KEPT if memory.get(name) not in (None, {})}
    return {"id": memory["id"], "memory": memory["text"], **dates, **rest}
