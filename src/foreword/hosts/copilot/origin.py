"""Telling what a person typed from what Copilot CLI wrote in the user's role."""

from foreword.core.events import Kind
from foreword.hosts.common.envelopes import is_envelope

_MACHINE_OPENINGS = ("[Scheduled prompt", "You have not yet marked the task as complete")


def classify(text: str) -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the words of it that are worth keeping."""
    is_wrapped = is_envelope(text) or is_envelope(text, "_")
    is_machine = is_wrapped or text.lstrip().startswith(_MACHINE_OPENINGS)
    return Kind.NOTICE if is_machine else Kind.PROMPT, text
