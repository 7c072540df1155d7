"""The fitted weights: a linear ranker, and the gate that turns its scores into probabilities.

`python -m benchmarks.ranking.fit` writes them.
"""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from foreword.code.ranking.matches import Floats

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Each signal has a weight for each of these, and a prompt is a blend of them.
PROMPT_KINDS = ("short", "long", "follow-up", "one word")
SHORT_WORDS, LONG_WORDS = 9, 73


class Model(msgspec.Struct):
    ranker: dict[str, list[float]]  # by signal and kind of prompt
    topic: dict[str, float]  # is the prompt about this code at all?
    use: dict[str, float]  # if so, will the agent use this file?

    def parts(
        self, signals: Mapping[str, Floats], situation: Mapping[str, float]
    ) -> dict[str, Floats]:
        """Each signal's part in each candidate's score."""
        names = [name for name in self.ranker if name in signals]
        weights = np.array([self.ranker[name] for name in names]) @ blend(situation)
        return dict(
            zip(names, np.array([signals[n] for n in names]) * weights[:, None], strict=True)
        )

    def on_topic(self, situation: Mapping[str, float]) -> float:
        return float(_logistic(self.topic, situation))

    def chances(self, scores: Floats, situation: Mapping[str, float]) -> Floats:
        """The probability that each file is used. It keeps the order of `scores`."""
        return _logistic(self.use, {**situation, **standing(scores)}) * self.on_topic(situation)


def blend(situation: Mapping[str, float]) -> Floats:
    """In the order of `PROMPT_KINDS`; the sum is 1."""
    short, long = math.log1p(SHORT_WORDS), math.log1p(LONG_WORDS)
    length = min(max((situation["words"] - short) / (long - short), 0), 1)
    follow_up = situation["later turn"] * (1 - length / 2)
    is_word = situation["one word"]
    fresh = np.array([(1 - length) * (1 - is_word), length, 0, is_word]) * (1 - follow_up)
    return np.asarray(fresh + np.array([0, 0, follow_up, 0]))


def standing(scores: Floats) -> dict[str, Floats]:
    """How each candidate stands among the rest."""
    below_best = scores - scores.max()
    log_share = below_best - np.log(np.exp(below_best).sum())
    return {"log of share": log_share, "share": np.exp(log_share), "below best": below_best}


@cache
def load(with_meaning: bool) -> Model:
    models = msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, Model])
    return models["meaning" if with_meaning else "words"]


def _logistic(weights: Mapping[str, float], inputs: Mapping[str, float | Floats]) -> Floats:
    total = sum(weight * inputs.get(name, 1.0) for name, weight in weights.items())  # 1: the bias
    return np.asarray(1 / (1 + np.exp(-np.clip(total, -50, 50))))
