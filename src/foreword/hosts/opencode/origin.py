"""Telling what a person typed from what skills and plugins write, unmarked, in the user's role."""

import re

from foreword.core.events import Kind
from foreword.hosts.common.envelopes import is_envelope
from foreword.hosts.common.fields import Json, mapping

_DIRECTIVE = re.compile(r"\[(?:SYSTEM (?:DIRECTIVE|REMINDER)|(?:ALL )?BACKGROUND TASK)")
_SENT_BY_PLUGIN = "<!-- OMO_INTERNAL_INITIATOR -->"
# What stands before the user's own words: a skill's whole text, or a plugin's reminder or mode.
_PREFIX = re.compile(
    r".*\nBase directory for this skill: [^\n]*(?:\nRelative paths in this skill [^\n]*)?"
    r"(?:.*</skill_content>|.*</skill-instruction>)?"
    r"|<(system-reminder|skill-instruction|skill_content|\w+-mode)\b.*?</\1>(?:\s*\n---\n)?"
    r"|\[\w+-mode\]\n.*?\n---\n",
    re.DOTALL,
)
_REQUEST = re.compile(r"<user-request>(.*)</user-request>", re.DOTALL)


def classify(text: str) -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the words of it that are worth keeping."""
    words = text.strip()
    while prefix := _PREFIX.match(words):
        words = words[prefix.end() :].lstrip()
    if request := _REQUEST.fullmatch(words):
        words = request[1].strip()
    if not words or _DIRECTIVE.match(words) or _SENT_BY_PLUGIN in words or is_envelope(words):
        return Kind.NOTICE, text
    return Kind.PROMPT, words


def is_automatic(part: Json) -> bool:
    """Version 2 labels a prompt that the agent scheduled, and one that works towards a goal."""
    labels = mapping(part.get("metadata"))
    return "schedule" in labels or labels.get("source") == "goal"
