"""The numbers that `python -m benchmarks.recall` fits."""

import math
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

FILE = Path(__file__).with_suffix(".json")
MAX_RISES = 12  # the bar stops rising, so that a close match passes however long the session is
# Among more memories than this, a rule's leeway shrinks, or rules would pass by chance.
FULL_LEEWAY_SIZE = 200


class Verdict(Struct, frozen=True):
    margin: float  # log odds above the bar, which is the threshold; a text passes from 0 up
    why: dict[str, float]  # what each signal added

    @property
    def score(self) -> float:
        """From 0 to 1, with the bar at a half."""
        return (1 + math.tanh(self.margin / 2)) / 2


class Gate(Struct):
    """A logistic model, and another for texts that have no vector. The bias includes the bar."""

    with_meaning: dict[str, float] = {}
    by_words: dict[str, float] = {}

    def judge(self, signals: dict[str, float]) -> Verdict:
        weights = self.with_meaning if "meaning" in signals else self.by_words
        added = {name: weights.get(name, 0) * value for name, value in signals.items()}
        return Verdict(weights["bias"] + sum(added.values()), added)


class Allowance(Struct):
    """Missing a rule costs more than missing a note, and a session's cost must stay bounded."""

    rule_leeway: float  # how far below the bar a rule may fall
    rise: float  # of the bar, for each memory that the agent has been given

    def bar(self, is_rule: bool, given: int, stored: int = 0) -> float:
        """The margin that a memory needs, among so many that are stored."""
        leeway = self.rule_leeway * FULL_LEEWAY_SIZE / max(stored, FULL_LEEWAY_SIZE)
        return self.rise * min(given, MAX_RISES) - leeway * is_rule


class Fitted(Struct):
    memory: Gate
    session: Gate
    remark: Gate
    allowance: Allowance
    usual_background: float  # see `signals.Query.compare`
    # The share of programmers' messages and commands that hold each common term.
    term_shares: dict[str, float]


@cache
def load() -> Fitted:
    return msgspec.json.decode(FILE.read_bytes(), type=Fitted)
