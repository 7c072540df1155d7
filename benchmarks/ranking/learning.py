"""Fitting one model to examples."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import minimize

from benchmarks.ranking.examples import Example
from foreword.code.ranking.model import PROMPT_KINDS, Model, blend, softmax
from foreword.code.ranking.signals import Floats

# What an example of each kind counts for in the ranker, and in the gate.
RANKER_WEIGHTS = {"search": 1, "issue": 3, "meaning": 1, "session": 1}
TOPIC_WEIGHTS = {
    "search": 1,
    "issue": 1,
    "meaning": 2,
    "tiny": 1,
    "tiny meaning": 2,
    "session": 1,
    "unrelated": 1.5,
}
USE_WEIGHTS = {
    "search": 0.3,
    "issue": 1,
    "meaning": 0.5,
    "tiny": 0.15,
    "tiny meaning": 0.3,
    "session": 1,
}
SETTLED_TURN_WEIGHT = 0.3  # a turn that needed no new file
SHRINKAGE = 0.03
LIKENESS = 0.01  # draws a signal's weights for the kinds of prompt together
GATE_SHRINKAGE = 0.001
GATED = 8  # candidates of each example

# With so few examples, knowing which way a signal points is worth a lot. The rest point up.
AGAINST = {
    "is a test file",
    "is a test file for an issue",
    "is documentation",
    "is an example",
    "is vendored or old",
    "folder depth",
}
EITHER_WAY = {"file length", "already touched"}
# The least that these count, whatever the examples happen to say. They hold no prose files at all.
FLOORS = {
    "path in prompt": 6.0,
    "defines symbol": 1.0,
    "in stack trace": 1.0,
    "words in all chunks": 0.5,
    "prompt asks for tests": 3.0,
    "is a test file": 1.6,
    "is documentation": 1.0,
    "prompt asks for docs": 3.5,
}
# By kind of prompt. A long one names much in passing, and a follow-up is often about tests.
FLOOR_SHARES = (1, 1, 0.3, 1, 0.5)
# With more than these, the chances of use get worse on examples held back.
USE_FEATURES = (
    "has path",
    "has symbol",
    "has key words",
    "about programming",
    "files",
    "files touched",
)
GATE_AGAINST = {"chatter"}
GATE_EITHER_WAY = {
    "words",
    "one word",
    "known terms",
    "personal",
    "files",
    "follow-up",
    "files touched",
    "bias",
}


def fit(examples: Sequence[Example], without: Collection[str] = ()) -> Model:
    examples = [example for example in examples if example.paths]
    model = Model(_ranker(examples, without), {}, {})

    clear = [e for e in examples if e.kind != "session" or e.needed]
    model.topic = _logistic(
        [e.features for e in clear],
        [e.kind != "unrelated" for e in clear],
        [TOPIC_WEIGHTS[e.kind] for e in clear],
    )

    rows, labels, weights = [], [], []
    for example in (e for e in examples if e.kind in USE_WEIGHTS):
        scores = model.predict(example.signals, example.features).parts.sum(axis=0)
        places = softmax(scores)
        features = {name: example.features[name] for name in USE_FEATURES}
        for number in np.argsort(-scores)[:GATED]:
            rows.append(features | {name: places[name][number] for name in places})
            labels.append(example.paths[number] in example.wanted)
            weights.append(USE_WEIGHTS[example.kind])
    model.use = _logistic(rows, labels, weights)
    return model


def _ranker(examples: Sequence[Example], without: Collection[str]) -> dict[str, list[float]]:
    """Makes the wanted files likely under a softmax over each example's candidates."""
    examples = [e for e in examples if e.kind in RANKER_WEIGHTS and e.labels.any()]
    names = [n for n in dict.fromkeys(n for e in examples for n in e.signals) if n not in without]
    tables = [
        np.array([e.signals.get(n, np.zeros(len(e.paths))) for n in names]).T for e in examples
    ]
    values = np.concatenate([table - table.mean(axis=0) for table in tables])
    spread = np.sqrt(values.var(axis=0) + 0.01)
    values /= spread
    sizes = [len(example.paths) for example in examples]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(range(len(sizes)), sizes)
    blends = np.array([blend(example.features) for example in examples])[owner]
    wanted = np.concatenate([example.labels / example.labels.sum() for example in examples])
    worth = np.array([_worth(example) for example in examples])
    worth = (worth / worth.sum())[owner]
    kinds = len(PROMPT_KINDS)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, kinds)
        scores = (values @ weights * blends).sum(axis=1)
        scores -= np.maximum.reduceat(scores, starts)[owner]
        log_shares = scores - np.log(np.add.reduceat(np.exp(scores), starts))[owner]
        errors = worth * (np.exp(log_shares) - wanted)
        pull = SHRINKAGE / kinds * weights + LIKENESS * (weights - weights.mean(axis=1)[:, None])
        total = (pull * weights).sum() / 2 - (worth * wanted) @ log_shares
        return total, (values.T @ (errors[:, None] * blends) + pull).ravel()

    bounds = [
        _bounds(name, scale * share)
        for name, scale in zip(names, spread, strict=True)
        for share in FLOOR_SHARES
    ]
    found = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-7).x
    return dict(
        zip(names, (found.reshape(-1, kinds) / spread[:, None]).round(3).tolist(), strict=True)
    )


def _worth(example: Example) -> float:
    is_settled = example.kind == "session" and not example.needed
    return RANKER_WEIGHTS[example.kind] * (SETTLED_TURN_WEIGHT if is_settled else 1)


def _bounds(name: str, scale: float) -> tuple[float, float]:
    low, high = _range(name in AGAINST, name in EITHER_WAY)
    if floor := FLOORS.get(name, 0) * scale:
        return (low, -floor) if name in AGAINST else (floor, high)
    return low, high


def _range(is_against: bool, is_either_way: bool) -> tuple[float, float]:
    return -np.inf if is_against or is_either_way else 0, 0 if is_against else np.inf


def _logistic(
    rows: list[dict[str, float]], labels: list[float], worth: list[float]
) -> dict[str, float]:
    names = list(rows[0])
    table = np.array([[row[name] for name in names] for row in rows])
    mean, spread = table.mean(axis=0), np.sqrt(table.var(axis=0) + 0.001)
    values = np.c_[(table - mean) / spread, np.ones(len(rows))]
    truth, shares = np.array(labels, float), np.array(worth) / sum(worth)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, pull = values @ weights, GATE_SHRINKAGE * np.append(weights[:-1], 0)
        total = shares @ (np.logaddexp(0, logits) - truth * logits) + pull @ weights / 2
        return total, values.T @ (shares * (1 / (1 + np.exp(-logits)) - truth)) + pull

    bounds = [_range(name in GATE_AGAINST, name in GATE_EITHER_WAY) for name in [*names, "bias"]]
    *slopes, bias = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    slopes = np.array(slopes) / spread
    return dict(
        zip(
            [*names, "bias"], np.append(slopes, bias - slopes @ mean).round(3).tolist(), strict=True
        )
    )
