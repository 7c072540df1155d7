"""What is needed from a model, be it behind an API or a host's CLI."""

from typing import Any, NamedTuple, Protocol

from foreword.errors import ForewordError
from foreword.text.redaction import redact

# A local model on a CPU is slow.
ANSWER_SECONDS = 900
MAX_CAUSE_CHARS = 200


class Prompt(NamedTuple):
    instructions: str
    text: str
    schema: dict[str, Any]  # of the JSON that the instructions ask for


class Answer(NamedTuple):
    text: str
    unfinished: str  # why the model stopped early, or ""
    input_tokens: int
    output_tokens: int


class Model(Protocol):
    """Two that are equal reach the same service, and so share its failures."""

    @property
    def recipient(self) -> str:
        """Who gets the text, in words for the user."""

    def ask(self, prompt: Prompt) -> Answer: ...


class BadBatch(ForewordError):
    """This text failed. Another, or a shorter one, may not."""


class Unavailable(ForewordError):
    """Any text would fail just now."""

    def __init__(self, message: str, retry_after: float = 0, was_sent: bool = True) -> None:
        super().__init__(message)
        self.retry_after, self.was_sent = retry_after, was_sent


def brief(cause: str) -> str:
    """A service's own words for a failure, fit to be shown and logged."""
    return " ".join(redact(cause).split())[:MAX_CAUSE_CHARS]
