"""Telling the user's words from OpenClaw's own, and from those of other people in a chat."""

import re

from foreword.core.events import Kind
from foreword.hosts.common.envelopes import is_envelope
from foreword.hosts.common.fields import Json, string, strings

# A bare command, or a built-in one with arguments. "/tmp is full" is neither.
_SLASH_COMMAND = re.compile(
    r"/[a-z][\w-]*\s*$|/(?:approve|compact|config|context|elevated|exec|models?|new|queue"
    r"|reasoning|reset|session|status|subagents|think|usage|verbose)\s"
)
# Older releases mark none of their own turns, so these are known by their words.
_MACHINE_OPENINGS = (
    "[cron:",
    "[OpenClaw ",
    "[System Message]",
    "[Internal task completion event]",
    "[Inter-session message]",
    "[Queued announce messages",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
    "OpenClaw runtime context (internal)",
    "Read HEARTBEAT.md if it exists",
    "Follow the heartbeat monitor scratch context",
    "Run the following periodic tasks",
    "Pre-compaction memory flush",
    "A new session was started via /new or /reset",
    "A scheduled reminder has been triggered",
    "An async command ",
    "You are running a boot check",
)
# The host adds this line to every turn that it starts by the clock, whatever the turn's words.
_SCHEDULED = re.compile(r"^Current time: \w+day, .+\(.+\)", re.MULTILINE)
_LABEL = r"[^\n]{1,120}(?:\(untrusted(?: metadata|, [^)\n]*)\):|⟦openclaw:ctx⟧)"
# What the host puts before a person's words: events, blocks of metadata, a sender and a time.
_PREFIX = re.compile(
    r"\s*(?:System(?: \(untrusted\))?: \[[^\n]*"
    r"|Delivery: [^\n]*`message` tool[^\n]*"
    rf"|{_LABEL}\s*(?:```json\n.*?\n```|.*?(?:\n\n|\Z))"
    r"|\[Chat messages since your last reply.*\[Current message - respond to this\]"
    r"|\[[A-Z][^\]\n]* \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\])",
    re.DOTALL,
)
_SUFFIX = re.compile(r"\n(?:Untrusted context \(metadata|Context: ⟦openclaw:ctx⟧|\[message_id: )")
_IN_GROUP = re.compile(r'"is_group_chat": ?true|"group_subject":|\[Chat messages since your last')
_SHARED_SESSION = re.compile(r":(?:group|channel):")


def classify(text: str) -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the words of it that are worth keeping."""
    start = 0
    while prefix := _PREFIX.match(text, start):
        start = prefix.end()
    words = _SUFFIX.split(text[start:])[0].strip()
    is_hosts = words.startswith(_MACHINE_OPENINGS) or _SCHEDULED.search(words) or is_envelope(words)
    if not words or is_hosts or _SLASH_COMMAND.match(words):
        return Kind.NOTICE, text
    return Kind.PROMPT, words


def is_machine(provenance: Json) -> bool:
    return provenance.get("kind") not in (None, "external_user")


def is_guest(sender: Json, session_key: str, text: str) -> bool:
    """Where the host does not say who the owner is, no one in a group is taken for the user."""
    if isinstance(is_owner := sender.get("senderIsOwner"), bool):
        return not is_owner
    owners = [owner for owner in strings(sender.get("owners")) if owner != "*"]
    if owners and (name := string(sender.get("senderId"))) and sender.get("channel") != "webchat":
        return not any(owner == name or owner.endswith(f":{name}") for owner in owners)
    return bool(_SHARED_SESSION.search(session_key) or _IN_GROUP.search(text))
