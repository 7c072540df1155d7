"""Anthropic's API and the OpenAI-compatible one: what to send, and how to read the reply."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from foreword.core.http import is_loopback
from foreword.core.language_model import Answer, Prompt

# Reasoning models think within the same limit.
MAX_OUTPUT_TOKENS = 8192
# Compatible servers have their own words for a normal end, such as "eos".
_OPENAI_UNFINISHED = ("length", "content_filter", "refusal", "error")


class Provider(NamedTuple):
    url: str
    path: str
    key_variable: str
    headers: Callable[[str], dict[str, str]]  # from the key, which may be empty
    body: Callable[[str, Prompt], dict[str, Any]]  # from the host
    read: Callable[[bytes], Answer]


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int | None = None  # which `input_tokens` leaves out
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Block(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class _ChatMessage(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _ChatMessage
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


def _anthropic_body(host: str, prompt: Prompt) -> dict[str, Any]:
    messages = [{"role": "user", "content": prompt.text}]
    return {"max_tokens": MAX_OUTPUT_TOKENS, "system": prompt.instructions, "messages": messages}


def _anthropic_answer(reply: bytes) -> Answer:
    message = msgspec.json.decode(reply, type=_Message)
    usage, reason = message.usage or _Usage(), message.stop_reason
    return Answer(
        "".join(block.text for block in message.content if block.type == "text"),
        "" if reason in (None, "end_turn") else str(reason),
        usage.input_tokens + (usage.cache_read_input_tokens or 0),
        usage.output_tokens,
    )


def _openai_body(host: str, prompt: Prompt) -> dict[str, Any]:
    messages = [
        {"role": "system", "content": prompt.instructions},
        {"role": "user", "content": prompt.text},
    ]
    body: dict[str, Any] = {"messages": messages}
    if host.endswith((".openai.com", ".azure.com")):
        # Reasoning models reject `max_tokens`, and a project may log every call by default.
        return body | {"max_completion_tokens": MAX_OUTPUT_TOKENS, "store": False}
    if is_loopback(host):  # small models need this, and some hosted services reject it
        schema = {"name": "answer", "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body | {"max_tokens": MAX_OUTPUT_TOKENS}


def _openai_answer(reply: bytes) -> Answer:
    completion = msgspec.json.decode(reply, type=_Completion)
    choice, *_ = completion.choices
    usage = completion.usage or _Usage()
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    return Answer(
        choice.message.content or "",
        str(reason) if reason in _OPENAI_UNFINISHED else "",
        usage.prompt_tokens,
        usage.completion_tokens,
    )


PROVIDERS = {
    "anthropic": Provider(
        url="https://api.anthropic.com",
        path="/messages",
        key_variable="ANTHROPIC_API_KEY",
        headers=lambda key: (
            {"anthropic-version": "2026-10-21"} | ({"x-api-key": key} if key else {})
        ),
        body=_anthropic_body,
        read=_anthropic_answer,
    ),
    "openai": Provider(
        url="https://api.openai.com",
        path="/chat/completions",
        key_variable="OPENAI_API_KEY",
        headers=lambda key: {"authorization": f"Bearer {key}"} if key else {},
        body=_openai_body,
        read=_openai_answer,
    ),
}
