"""The MCP memory tools over Streamable HTTP, with the same rights as the REST routes."""

import json
from typing import Any, TypeVar

from mcp.server.mcpserver import Context
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel, ValidationError

from foreword.mcp.memory_tools import Json, Mode, make_server
from foreword.team.server import schemas
from foreword.team.server.backend import Backend
from foreword.team.server.memories import ServedMemories
from foreword.team.server.sanitize import MAX_BODY_BYTES, cleaned_json

M = TypeVar("M", bound=BaseModel)


class _Tools:
    """Turns a tool's arguments into the body of its REST route."""

    def __init__(self, memories: ServedMemories) -> None:
        self._memories = memories
        self.get = memories.get
        self.delete = memories.delete

    def add(self, content: str, agent_id: str | None, metadata: Json | None) -> Json:
        body = _checked(schemas.Add, content=content, agent_id=agent_id, metadata=metadata)
        return self._memories.add(body)

    def search(self, query: str, limit: int, recency_weight: float, mode: Mode) -> Json:
        body = schemas.Search(query=query, limit=limit, recency_weight=recency_weight, mode=mode)
        return self._memories.search(body)

    def page(self, limit: int, offset: int) -> Json:
        return self._memories.page(schemas.Listing(limit=limit, offset=offset))

    def update(self, memory_id: str, content: str) -> Json:
        return self._memories.update(memory_id, _checked(schemas.Update, content=content))


def session_manager(backend: Backend) -> StreamableHTTPSessionManager:
    def api_of(context: Context) -> _Tools:
        request = context.request_context.request
        assert request is not None
        return _Tools(ServedMemories(backend, request.scope["caller"]))

    server = make_server(api_of, MAX_BODY_BYTES)  # results match the REST bodies, as in memserv
    # Any name may lead here, since a key is needed; but no web page is a client.
    server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MAX_BODY_BYTES,
        transport_security=TransportSecuritySettings(validate_host=False),
    )
    return server.session_manager


def _checked(shape: type[M], **fields: Any) -> M:
    """The SDK parses JSON that is given as a string, and the guard has not seen inside that."""
    try:
        return shape.model_validate_json(cleaned_json(json.dumps(fields).encode()))
    except ValidationError as error:
        first = error.errors()[0]
        raise schemas.Refused(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise schemas.Refused(422, f"Not JSON: {error}") from None
