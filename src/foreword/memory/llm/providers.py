"""The two APIs: what to send, and how to read the reply."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

# Reasoning models think within the same limit.
MAX_OUTPUT_TOKENS = 4096


class Answer(NamedTuple):
    text: str
    unfinished: str  # why the model stopped early, or ""
    input_tokens: int
    output_tokens: int


class Provider(NamedTuple):
    url: str
    path: str
    key_variable: str
    headers: Callable[[str], dict[str, str]]  # from the key, which may be empty
    body: Callable[[str, str, str], dict[str, Any]]  # from the host, instructions and text
    read: Callable[[bytes], Answer]


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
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


def _anthropic_body(host: str, instructions: str, text: str) -> dict[str, Any]:
    messages = [{"role": "user", "content": text}]
    return {"max_tokens": MAX_OUTPUT_TOKENS, "system": instructions, "messages": messages}


def _anthropic_answer(reply: bytes) -> Answer:
    message = msgspec.json.decode(reply, type=_Message)
    usage, reason = message.usage or _Usage(), message.stop_reason
    return Answer(
        "".join(block.text for block in message.content if block.type == "text"),
        "" if reason in (None, "end_turn") else str(reason),
        usage.input_tokens,
        usage.output_tokens,
    )


def _openai_body(host: str, instructions: str, text: str) -> dict[str, Any]:
    # OpenAI's reasoning models reject the older name, and Ollama documents only that one.
    is_openai = host.endswith((".openai.com", ".openai.azure.com"))
    return {
        "max_completion_tokens" if is_openai else "max_tokens": MAX_OUTPUT_TOKENS,
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": text},
        ],
    }


def _openai_answer(reply: bytes) -> Answer:
    completion = msgspec.json.decode(reply, type=_Completion)
    choice, *_ = completion.choices
    usage = completion.usage or _Usage()
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    return Answer(
        choice.message.content or "",
        "" if reason in (None, "stop") else str(reason),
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
