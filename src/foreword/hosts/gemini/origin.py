"""Telling what a person typed from what Gemini CLI wrote in the user's role."""

from foreword.core.events import Kind
from foreword.text.frames import strip_injected

# What the host tells the model of the folder and the editor, which is not worth keeping.
SURROUNDINGS = (
    "<session_context>",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_MACHINE_OPENINGS = (
    *SURROUNDINGS,
    "<state_snapshot>",
    "System: Please continue.",
    "System: Potential loop detected",
    "[System: ",
    "This is the Gemini CLI.",
    "I ran the following shell command:",
)
_ATTACHMENTS = "--- Content from referenced files ---"


def classify(text: str) -> tuple[Kind, str]:
    """The kind of a text in the user's role, and the words of it that are worth keeping."""
    words = strip_injected(text.partition(_ATTACHMENTS)[0]).strip()
    return Kind.NOTICE if words.startswith(_MACHINE_OPENINGS) else Kind.PROMPT, words
