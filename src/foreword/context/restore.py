"""PLACEHOLDER, to be replaced by its owner."""

from foreword.context.turn import Turn


def block(turn: Turn, max_bytes: int) -> str:
    """The whole framed block that `turn.agent.owed` names, or ""."""
    return ""


def summary_instructions(turn: Turn) -> str:
    return ""
