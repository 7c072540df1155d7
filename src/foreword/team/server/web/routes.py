"""The REST routes. They only carry requests to `ServedMemories`."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from foreword.team.server import schemas
from foreword.team.server.memories import ServedMemories

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem, "description": description}
    for status, description in {
        401: "No valid key",
        403: "It belongs to another user",
        404: "No such memory",
        413: "The body is too large",
        422: "A field is missing, wrong or over its limit",
        429: "Too many failed logins",
        503: "The database is unavailable",
    }.items()
}

# The guard has checked the key already. This puts the scheme into the OpenAPI document.
router = APIRouter(
    prefix="/api/v1/memories",
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses=_PROBLEMS,
)


def wrong_method(request: Request, error: Exception) -> JSONResponse:
    """Starlette's own reply allows only the methods of the first route with this path."""
    assert isinstance(error, HTTPException)
    path = getattr(request.scope.get("route"), "path", None)
    same = (route for route in router.routes if isinstance(route, APIRoute) and route.path == path)
    allowed = ", ".join(sorted({method for route in same for method in route.methods or ()}))
    return JSONResponse(
        {"detail": error.detail}, 405, {"Allow": allowed} if allowed else error.headers
    )


async def memories_of(request: Request) -> ServedMemories:
    return ServedMemories(request.app.state.backend, request.scope["caller"])


Mine = Annotated[ServedMemories, Depends(memories_of)]


@router.post("", response_model=schemas.Added)
def add_memory(body: schemas.Add, memories: Mine) -> JSONResponse:
    """Store a text, or what lasts of a conversation."""
    return JSONResponse(memories.add(body))


@router.get("", response_model=schemas.Page)
def list_memories(query: Annotated[schemas.Listing, Query()], memories: Mine) -> JSONResponse:
    """One page, in the order of the ids."""
    return JSONResponse(memories.page(query))


@router.post("/search", response_model=schemas.Found)
def search_memories(body: schemas.Search, memories: Mine) -> JSONResponse:
    """Current memories, by words and meaning or by substring."""
    return JSONResponse(memories.search(body))


@router.post("/delete_bulk", response_model=schemas.BulkDeleted)
def delete_memories(body: schemas.BulkDelete, memories: Mine) -> JSONResponse:
    """Delete up to 1,000 of one user's memories. It needs a filter besides `user_id`."""
    return JSONResponse(memories.delete_bulk(body))


@router.get("/{memory_id}", response_model=schemas.Item)
def get_memory(memory_id: str, memories: Mine) -> JSONResponse:
    return JSONResponse(memories.get(memory_id))


@router.put("/{memory_id}", response_model=schemas.Updated)
def update_memory(memory_id: str, body: schemas.Update, memories: Mine) -> JSONResponse:
    """Change the text, the metadata, or both."""
    return JSONResponse(memories.update(memory_id, body))


@router.delete("/{memory_id}", response_model=schemas.Deleted)
def delete_memory(memory_id: str, memories: Mine) -> JSONResponse:
    return JSONResponse(memories.delete(memory_id))


@router.get("/{memory_id}/history", response_model=schemas.History)
def memory_history(memory_id: str, memories: Mine) -> JSONResponse:
    """Oldest first. The texts of a deleted memory are gone from it."""
    return JSONResponse(memories.history(memory_id))
