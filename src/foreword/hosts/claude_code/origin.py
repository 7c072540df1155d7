"""Telling what a person typed from what Claude Code wrote in the user's role."""

import re

from foreword.core.events import Kind
from foreword.hosts.common.envelopes import is_envelope

_MACHINE_OPENINGS = (
    "<task-notification>",
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel source=",
    "<mcp-resource-update",
    "<mcp-polling-update",
    "<tick>",
    "<scheduled-task",
    "<github-webhook-activity",
    "The user wants to clarify these questions",
    "Another Claude session sent a message",
    "A peer session sent a message",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "Operation stopped by hook:",
)
# As its hook and its transcript name them. Every other source is the host or the agent.
_TYPED = ("user", "typed", "queued", "human")
_SENT_BY_PROGRAM = (None, "sdk")  # on a person's behalf, unless the text shows otherwise
_PLAN_OPENING = "Implement the following plan:"
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_AFTER_REFUSAL = "\n\nNote: The user's next message may contain a correction"
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
_AFTER_SUMMARY = re.compile(
    r"\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation from)"
)
_INTERRUPTION = "[Request interrupted by user"
# What the host and its editor extensions put in front of a prompt.
_WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_OWN_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>"
    r"\s*(?:<command-args>(.*)</command-args>)?",
    re.DOTALL,
)


def summary_of(text: str) -> str:
    """The summary alone, which its hook and the transcript wrap in different words."""
    if "<summary>" in text:
        return text.partition("<summary>")[2].rpartition("</summary>")[0].strip() or text
    if "\nSummary:\n" in text:
        text = text.partition("\nSummary:\n")[2]
    elif text.startswith(_SUMMARY_OPENING):
        text = text.partition("\n")[2] or text
    return _AFTER_SUMMARY.split(text)[0].strip()


def plan_of(text: str) -> str:
    """The agent's plan, which the host sends as a prompt once the user has approved it."""
    return text.strip().removeprefix(_PLAN_OPENING).partition(_AFTER_PLAN)[0].strip()


def classify(text: str, source: object = "user") -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the words of it that are worth keeping."""
    speaker = Kind.PROMPT if source in _TYPED + _SENT_BY_PROGRAM else Kind.NOTICE
    opening = text.lstrip()
    if opening.startswith(_INTERRUPTION):
        return Kind.INTERRUPT, ""
    if opening.startswith(_SUMMARY_OPENING):
        return Kind.SUMMARY, summary_of(text)
    if opening.startswith("<local-command-stdout>") and "PreCompact [" in opening:
        return Kind.NOTICE, ""  # an echo of what the hooks printed, ours among them
    if opening.startswith(_PLAN_OPENING) and _AFTER_PLAN in opening:
        return Kind.PLAN, plan_of(text)
    if command := _OWN_COMMAND.match(opening):
        return speaker, f"{command[1]} {command[2] or ''}".strip()  # as its hook saw it
    if opening.startswith(_MACHINE_OPENINGS):
        return Kind.NOTICE, text
    for tag in _WRAPPERS * 2:
        if opening.startswith(f"<{tag}>") and f"</{tag}>" in opening:
            text = opening = opening.partition(f"</{tag}>")[2].lstrip()
    if source not in _TYPED and is_envelope(text):
        return Kind.NOTICE, text
    return speaker, text.partition(_AFTER_REFUSAL)[0]
