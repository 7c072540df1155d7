"""Picking what lasts out of a conversation, with no model."""

from collections.abc import Sequence
from typing import NamedTuple


class Statement(NamedTuple):
    text: str
    position: int  # of the message that it comes from


def statements(conversation: Sequence[tuple[str, str]]) -> list[Statement]:
    """What is worth keeping from (role, text) messages, oldest first."""
    return []
