"""The requests and replies of the REST API, with their limits. Unknown fields are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool

from foreword.errors import ForewordError
from foreword.memory.records import MAX_TEXT_CHARS

MAX_NAME_CHARS = 256
MAX_METADATA_BYTES = 64 * 1024
MAX_MESSAGES = 10_000
MAX_OFFSET = 1_000_000_000

_FILLED = {"type": "string", "minLength": 1}
_TEXT = _FILLED | {"not": {"pattern": r"^[\s\x1c-\x1f\x85]+$"}}


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _needs_one_of(**fields: dict[str, Any]) -> ConfigDict:
    """For the OpenAPI document alone, since memserv words this refusal as plain text."""
    choices: list[Any] = [{"required": [k], "properties": {k: v}} for k, v in fields.items()]
    return ConfigDict(json_schema_extra={"anyOf": choices})


Number = BeforeValidator(_no_boolean)
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS)]
Content = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]
Limit = Annotated[int, Field(ge=1, le=100), Number]


class Message(BaseModel):
    role: Literal["user", "assistant", "system"]
    content: str


class Add(BaseModel):
    model_config = _needs_one_of(content=_TEXT, messages={"type": "array", "minItems": 1})

    content: Content | None = Field(default=None, description="Stored as given, less any secrets.")
    messages: Annotated[list[Message], Field(max_length=MAX_MESSAGES)] | None = Field(
        default=None,
        description="A conversation, of which what lasts is kept. `content` wins over it.",
    )
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None
    metadata: dict[str, Any] | None = Field(
        default=None,
        description="`repository` scopes a memory, and `shared: true` shows it to the team.",
    )
    dedup: StrictBool = True


class Filters(BaseModel):
    user_id: Name | None = None
    agent_id: Name | None = None
    run_id: Name | None = None
    source: Name | None = None
    confidence: Name | None = None
    review_status: Name | None = None
    repository: Name | None = Field(
        default=None, description="Reads also give your own global memories."
    )


class Search(Filters):
    model_config = ConfigDict(frozen=True)

    query: str
    limit: Limit = 10
    mode: Literal["semantic", "keyword"] = "semantic"
    recency_weight: Annotated[float, Field(ge=0, le=1), Number] = 0.0
    recency_half_life_days: Annotated[float, Field(gt=0), Number] = 30.0
    exclude_expired: StrictBool = True


class Listing(Filters):
    limit: Limit = 50
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)
    exclude_expired: bool = False


class Update(BaseModel):
    model_config = _needs_one_of(content=_TEXT, metadata={"type": "object"})

    content: Content | None = None
    metadata: dict[str, Any] | None = Field(
        default=None, description="Merged into what is there. A null removes its key."
    )


class BulkDelete(Filters):
    model_config = _needs_one_of(
        **{name: _FILLED for name in Filters.model_fields if name != "user_id"}
    )

    confirm: StrictBool = Field(default=False, description="False is a dry run.")


class Item(BaseModel):
    """In a keyword search, the keys of `metadata` stand at the top level instead."""

    model_config = ConfigDict(extra="allow")

    id: str
    memory: str
    hash: str
    score: float | None = None
    created_at: str
    updated_at: str
    user_id: str
    agent_id: str | None = None
    run_id: str | None = None
    metadata: dict[str, Any] | None = None


class Brief(BaseModel):
    id: str
    memory: str


class NewMemory(Brief):
    event: Literal["ADD"]


class Added(BaseModel):
    results: list[NewMemory]
    deduplicated: bool = False
    memory_id: str | None = None


class Found(BaseModel):
    results: list[Item]


class Pagination(BaseModel):
    limit: int
    offset: int
    has_more: bool


class Page(Found):
    pagination: Pagination


class Updated(BaseModel):
    message: str


class Deleted(BaseModel):
    deleted: bool
    memory_id: str


class BulkDeleted(BaseModel):
    matched: int
    deleted: int
    dry_run: bool
    has_more: bool
    sample: list[Brief]


class Change(BaseModel):
    id: str
    memory_id: str
    old_memory: str | None
    new_memory: str | None
    event: Literal["ADD", "UPDATE", "DELETE"]
    created_at: str
    updated_at: str
    is_deleted: bool
    actor_id: str | None
    role: str | None


class History(BaseModel):
    history: list[Change]


class Problem(BaseModel):
    detail: str | list[dict[str, Any]]


class Refused(ForewordError):
    """A request that is answered with this status and `{"detail": ...}`."""

    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers
