"""A line of a transcript. The structs name only what is read, so the bulk is never built."""

from typing import Any

import msgspec
from msgspec import Struct

_NEVER_TYPED = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class Message(Struct, gc=False):
    content: str | list[Block] | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Any = None
    origin: Origin | None = None
    command_mode: str | None = None


class ToolResult(Struct, gc=False, rename="camel", omit_defaults=True):
    """Of a call that asked the user something."""

    answers: Any = None
    annotations: Any = None
    response: Any = None
    afk_timeout_ms: Any = None


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    timestamp: str | float | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    origin: Origin | None = None
    tool_use_result: ToolResult | list[Any] | str | float | bool | None = None
    prompt_source: str | None = None
    plan_content: Any = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None

    @property
    def content(self) -> str | list[Block] | None:
        return self.message.content if isinstance(self.message, Message) else self.message

    @property
    def blocks(self) -> list[Block]:
        content = self.content
        return [Block("text", content)] if isinstance(content, str) else content or []

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.text)

    @property
    def source(self) -> str | None:
        """`origin` says who wrote it. Older records only say how it came, or say nothing."""
        if self.origin and self.prompt_source not in _NEVER_TYPED:
            return self.origin.kind
        return self.prompt_source
