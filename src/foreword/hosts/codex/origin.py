"""Telling what a person typed from what Codex wrote in the user's role."""

import re

from msgspec.structs import replace

from foreword.core.events import Event, Kind, Question
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import mappings, string
from foreword.hosts.common.payloads import said

_MACHINE_OPENING = re.compile(
    r"(?!\s*<[a-z]+> [a-z])"  # a sentence about a tag, such as SVG's `<image>`
    r"\s*(?:# AGENTS\.md|</?(?:codex_delegation|codex_internal_context|environment_context"
    r"|heartbeat|hook_prompt|image|realtime_delegation|recommended_plugins|skill"
    r"|subagent_notification|turn_aborted|user_action|user_instructions|user_shell_command)[\s>])"
)
# Before this line stand the open files and the selection, as an editor's extension gives them.
_AFTER_EDITOR = "\n## My request for Codex:\n"
_REPLIES = re.compile(r"\s*<(send_user_message_question_reply)>(.*)</\1>\s*", re.DOTALL)


def classify(text: str) -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the words of it that are worth keeping."""
    if _MACHINE_OPENING.match(text):
        return Kind.NOTICE, text
    return Kind.PROMPT, text.rpartition(_AFTER_EDITOR)[2]


def spoken(base: Event, text: str) -> list[Event]:
    kind, text = classify(text)
    if kind is Kind.PROMPT and base.subagent:
        return said(base, Kind.SUBAGENT, text)
    match = _REPLIES.fullmatch(text)
    if not match or not (replies := jsonl.object_in(f'{{"all": {match[2]}}}')):
        return said(base, kind, text)
    events = []
    for number, reply in enumerate(mappings(replies["all"])):
        own_id = f"{base.id}-{number}" if number else base.id
        answer = replace(base, id=own_id, question=Question(string(reply.get("question"))))
        events += said(answer, kind, reply.get("answer"))
    return events
