"""Recorded messages as the issues that ContextWeave would have written for them."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import Row

from foreword.beads.issues import OUR_SOURCE, PARENT_LINK, TRACE_LABEL, Dependency, Issue, Trace

PROSE_CHARS = 1200
TOOL_CHARS = 1000
MAX_TOOL_NAME_CHARS = 100
PRIORITY = 2


class TracedTurn:
    """A prompt and what followed it. Ids are stable, so writing a turn again adds nothing."""

    def __init__(self, prefix: str, session: str, number: int, messages: Sequence[Row[Any]]):
        self._prefix, self._session, self._number = prefix, session, number
        self._prompt, *self._steps = messages

    def issues(self, after: int, is_over: bool) -> Iterator[Issue]:
        """The prompt, the tool calls whose message id is above `after`, and the answer."""
        answer = next((m for m in reversed(self._steps) if m.role == "assistant"), None)
        tools = [message for message in self._steps if message.role == "tool"]
        yield self._prompt_issue(is_answered=answer is not None, is_over=is_over)
        for index, message in enumerate(tools):
            if message.id > after:
                yield from self._tool_issues(message, step=2 * index + 1)
        if answer:
            trace = self._trace("final", answer.text, PROSE_CHARS, step_seq=2 * len(tools) + 1)
            yield self._issue(f"Final #{self._number}", trace, self._prompt.key, answer.time)

    def _prompt_issue(self, is_answered: bool, is_over: bool) -> Issue:
        trace = self._trace("prompt", self._prompt.text, PROSE_CHARS)
        labels = ["completed"] if is_answered else ["interrupted"] if is_over else []
        if "interrupted" in labels:
            trace.interrupted, trace.interruption_reason = True, "no_final"
        issue = self._issue(f"Prompt #{self._number}", trace, self._prompt.key, self._prompt.time)
        issue.labels += labels
        issue.dependencies = []
        return issue

    def _tool_issues(self, message: Row[Any], step: int) -> Iterator[Issue]:
        detail = message.detail or {}
        name, output_at = detail.get("tool", "tool"), detail.get("output_at", len(message.text))
        given, output = message.text[:output_at].removeprefix(f"{name}:"), message.text[output_at:]
        name, failed = name[:MAX_TOOL_NAME_CHARS], bool(detail.get("failed"))
        call = self._trace("tool_call", given, TOOL_CHARS, step_seq=step, tool_name=name)
        result = self._trace(
            "tool_result", output, TOOL_CHARS, step_seq=step + 1, tool_name=name, error=failed
        )
        for word, trace in ("ToolCall", call), ("ToolResult", result):
            title = f"{word} #{self._number}.{trace.step_seq} {name}"
            yield self._issue(title, trace, message.key, message.time)

    def _trace(self, kind: str, text: str, limit: int, **more: Any) -> Trace:
        text = " ".join(text.split())
        is_cut = len(text) > limit
        snippet = f"{text[: limit - 3]}..." if is_cut else text
        return Trace(
            kind, self._number, self._session, None, snippet, is_cut, source=OUR_SOURCE, **more
        )

    def _issue(self, title: str, trace: Trace, key: str, time: float) -> Issue:
        id, when = self._id(trace.trace_kind, key), datetime.fromtimestamp(int(time), UTC)
        return Issue(
            id=id,
            title=title,
            status="closed",  # from the start, so that it is never ready work
            priority=PRIORITY,
            issue_type="task",
            notes=msgspec.json.encode(trace).decode(),
            labels=[TRACE_LABEL, trace.trace_kind],
            dependencies=[Dependency(id, self._id("prompt", self._prompt.key), PARENT_LINK)],
            created_at=when,
            closed_at=when,
        )

    def _id(self, kind: str, key: str) -> str:
        digest = hashlib.sha256(f"{self._session}\0{kind}\0{key}".encode()).hexdigest()
        return f"{self._prefix}-fw{digest[:12]}"
