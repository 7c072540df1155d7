"""The tools of `foreword mcp`, which the daemon answers for one project."""

import os
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import Field

from foreword.app import operations
from foreword.daemon import link
from foreword.mcp import memory_tools
from foreword.mcp.local_store import LocalStore
from foreword.mcp.memory_tools import READS, Limit, Offset
from foreword.mcp.results import result

TopK = Annotated[int, Field(ge=1, le=20)]


def make_server(folder: Path) -> MCPServer:
    store = LocalStore(folder)
    server = memory_tools.make_server(lambda context: store)
    read = link.Caller(folder).read

    def paths(path: str | None) -> tuple[str, ...]:
        # Always a folder: a URL would let stored text talk the model into using the network.
        return (str(folder / os.path.expanduser(path)),) if path else ()

    @server.tool(annotations=READS)
    def search_code(query: str, top_k: TopK = 5, path: str | None = None) -> CallToolResult:
        """Find code by description or name, in this project or in the folder `path`."""
        return result(
            lambda: {
                "results": read(operations.CODE_SEARCH, query=query, top_k=top_k, paths=paths(path))
            }
        )

    @server.tool(annotations=READS)
    def find_related(
        file_path: str, line: Annotated[int, Field(ge=1)], top_k: TopK = 5, path: str | None = None
    ) -> CallToolResult:
        """Find code like that at a line of a file."""
        return result(
            lambda: {
                "results": read(
                    operations.CODE_RELATED,
                    file_path=file_path,
                    line=line,
                    top_k=top_k,
                    paths=paths(path),
                )
            }
        )

    @server.tool(annotations=READS)
    def search_history(
        query: str, top_k: TopK = 10, since: str | None = None, file: str | None = None
    ) -> CallToolResult:
        """Search this project's earlier sessions, optionally since a date or about a file."""
        return result(
            lambda: read(
                operations.HISTORY_SEARCH, query=query, top_k=top_k, since=since, file=file
            )
        )

    @server.tool(annotations=READS)
    def read_history(
        session: str | None = None, offset: Offset = 0, limit: Limit = 30
    ) -> CallToolResult:
        """Read a page of one session's messages; with no session, list the latest sessions."""
        if session is None:
            return result(lambda: read(operations.HISTORY_SESSIONS, offset=offset, limit=limit))
        return result(
            lambda: read(operations.HISTORY_SHOW, session=session, offset=offset, limit=limit)
        )

    return server
