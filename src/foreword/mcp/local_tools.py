"""The tools of `foreword mcp`, which the daemon answers for one project."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from foreword.app import operations
from foreword.daemon import link
from foreword.mcp import memory_tools, results
from foreword.mcp.memory_tools import READS, Json, Limit, Mode, Offset
from foreword.mcp.recency import by_recency
from foreword.text.dates import format_time

TopK = Annotated[int, Field(ge=1, le=20)]

_KEPT = ("score", "standing", "scope", "state", "agent_id", "run_id", "metadata")


def make_server(folder: Path) -> MCPServer:
    server = memory_tools.make_server(lambda context: _LocalMemories(folder))
    tool, read = results.register(server, READS), link.Caller(folder).read

    def paths(path: str | None) -> tuple[str, ...]:
        # Always a folder: a URL would let stored text talk the model into using the network.
        return (str(folder / os.path.expanduser(path)),) if path else ()

    @tool
    def search_code(query: str, top_k: TopK = 5, path: str | None = None) -> Json:
        """Find code by description or name, in this project or in the folder `path`."""
        found = read(operations.CODE_SEARCH, query=query, top_k=top_k, paths=paths(path))
        return {"results": found}

    @tool
    def find_related(
        file_path: str, line: Annotated[int, Field(ge=1)], top_k: TopK = 5, path: str | None = None
    ) -> Json:
        """Find code like that at a line of a file."""
        found = read(
            operations.CODE_RELATED, file_path=file_path, line=line, top_k=top_k, paths=paths(path)
        )
        return {"results": found}

    @tool
    def search_history(
        query: str, top_k: TopK = 10, since: str | None = None, file: str | None = None
    ) -> Mapping[str, Any]:
        """Search this project's earlier sessions, optionally since a date or about a file."""
        found = read(operations.HISTORY_SEARCH, query=query, top_k=top_k, since=since, file=file)
        return {"results": _for_agent(found["results"])}

    @tool
    def read_history(
        session: str | None = None, offset: Offset = 0, limit: Limit = 30
    ) -> Mapping[str, Any]:
        """Read a page of one session's messages; with no session, list the latest sessions."""
        if session is None:
            return read(operations.HISTORY_SESSIONS, offset=offset, limit=limit)
        page = read(operations.HISTORY_SHOW, session=session, offset=offset, limit=limit)
        return {**page, "messages": _for_agent(page["messages"])}

    return server


def _for_agent(messages: Iterable[Mapping[str, Any]]) -> list[Json]:
    """An agent reads `text`. What serves to display it would only cost tokens."""
    unused = ("excerpt", "matches", "words", "offset", "line", "output_at")
    return [{k: v for k, v in message.items() if k not in unused} for message in messages]


class _LocalMemories:
    """The daemon's memories in memserv's shapes: one project's, and the user's global ones."""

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
        found = self._daemon.read(operations.MEMORY_SEARCH, query=query, limit=limit, mode=mode)
        weight = recency_weight if mode == "semantic" else 0
        return {"results": by_recency([_item(memory) for memory in found["results"]], weight)}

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
