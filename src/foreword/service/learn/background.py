"""Giving live sessions to the model once they are over, within the daily cap."""

from foreword.memory.llm import checks, on_event, status

__all__ = ["checks", "on_event", "status"]
