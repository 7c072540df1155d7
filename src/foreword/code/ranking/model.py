"""The fitted weights: a linear ranker, and logistic models that give probabilities.

`python -m benchmarks.ranking.fit` writes them.
"""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from foreword.code.ranking.signals import Floats, Signals

Features = Mapping[str, float]  # of a prompt as a whole; see `signals.features`

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Each signal has a weight for each of these, and a prompt is a blend of them.
PROMPT_KINDS = ("short", "paraphrase", "long", "one word", "follow-up")
SHORT_WORDS, LONG_WORDS = 9, 73
# The share of a short prompt's words that one file has, from a paraphrase to a literal prompt.
LITERAL_SHARES = 0.45, 0.65


class Prediction(NamedTuple):
    order: list[int]  # the candidates, best first
    shares: Floats  # for each candidate, that it is the best answer
    use: Floats  # for each candidate, the log odds that the agent uses it
    read: Floats  # and that it reads the lines which would be shown
    on_topic: float  # the chance that the prompt is about this project's files at all
    names: list[str]  # of the signals
    contributions: Floats  # to the ranker's scores, by signal and candidate


class Model(msgspec.Struct):
    ranker: dict[str, list[float]]  # by signal and kind of prompt
    topic: dict[str, float]  # is the prompt about this project's files at all?
    use: dict[str, float]  # if so, will the agent use this file?
    read: dict[str, float]  # will it read the lines that would be shown?
    match: dict[str, float]  # does any file answer this search?

    def predict(self, signals: Signals, features: Features) -> Prediction:
        names = [name for name in self.ranker if name in signals]
        weights = np.array([self.ranker[name] for name in names]) @ blend(features)
        weighted = np.array([signals[name] for name in names]) * weights[:, None]
        scores = weighted.sum(axis=0)
        inputs = use_inputs(signals, features, scores)
        order = np.argsort(-scores, kind="stable").tolist()
        on_topic = float(sigmoid(_weighted(self.topic, features)))
        use, read = _weighted(self.use, inputs), _weighted(self.read, inputs)
        return Prediction(order, np.asarray(inputs["share"]), use, read, on_topic, names, weighted)

    def match_chance(self, features: Features) -> float:
        return float(sigmoid(_weighted(self.match, features)))


def blend(features: Features) -> Floats:
    """In the order of `PROMPT_KINDS`; the sum is 1."""
    long = _ramp(features["words"], math.log1p(SHORT_WORDS), math.log1p(LONG_WORDS))
    follow_up = features["follow-up"] * (1 - long / 2)
    one_word, literal = features["one word"], _ramp(features["share in one file"], *LITERAL_SHARES)
    short = (1 - long) * (1 - one_word)
    fresh = np.array([short * literal, short * (1 - literal), long, one_word]) * (1 - follow_up)
    return np.append(fresh, follow_up)


def use_inputs(signals: Signals, features: Features, scores: Floats) -> dict[str, float | Floats]:
    log_share = scores - np.logaddexp.reduce(scores)
    return {**features, **signals, "log of share": log_share, "share": np.exp(log_share)}


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -50, 50))))


@cache
def load(with_meaning: bool) -> Model:
    models = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, Model])
    return models["meaning" if with_meaning else "words"]


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


def _weighted(weights: Mapping[str, float], inputs: Mapping[str, float | Floats]) -> Floats:
    terms = (weight * inputs[name] for name, weight in weights.items() if name in inputs)
    return np.asarray(sum(terms, weights["bias"]))
