"""Fitting one model to examples."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from benchmarks.ranking.examples import Example
from foreword.code.ranking.model import PROMPT_KINDS, Model, blend, use_inputs
from foreword.code.ranking.signals import Floats

# What an example of each kind counts for in each model.
RANKER_WEIGHTS = {"search": 1, "issue": 3, "meaning": 1, "session": 0.4}
TOPIC_WEIGHTS = {
    "search": 1,
    "issue": 1,
    "meaning": 2,
    "tiny": 1,
    "tiny meaning": 2,
    "session": 1,
    "unrelated": 1,
}
USE_WEIGHTS = {
    "search": 0.2,
    "issue": 1,
    "meaning": 0.5,
    "tiny": 0.2,
    "tiny meaning": 0.5,
    "session": 1,
}
MATCH_WEIGHTS = {"search": 1, "meaning": 2, "tiny meaning": 1, "elsewhere": 1, "unrelated": 0.3}
SHRINKAGE = 0.02
LIKENESS = 0.01  # draws a signal's weights for the kinds of prompt together
GATE_SHRINKAGE = 0.002
GATED = 12  # candidates of each example

# With so few examples, knowing which way an input points is worth a lot. The rest point up.
AGAINST = {
    "is a test file",
    "is no source file for an issue",
    "is documentation",
    "is configuration",
    "is an example or vendored",
    "folder depth",
    "chatter",
    "about process",
    "foreign script",
}
EITHER_WAY = {
    "already touched",
    "words",
    "one word",
    "known terms",
    "personal",
    "files",
    "follow-up",
    "earlier prompts",
    "paths named",
    "bias",
}
# The least that these count. The examples hold few such cases, and none of the last two.
FLOORS = {
    "path in prompt": 6.0,
    "defines symbol": 2.0,
    "in stack trace": 1.0,
    "changes together": 0.5,
    "words in all chunks": 0.5,
    "share of words found": 0.5,
    "phrases of title or error": 0.6,
    "is a test file": 1.6,
    "is documentation": 1.6,
    "is configuration": 1.0,
    "is an example or vendored": 0.5,
    "is no source file for an issue": 8.0,
    "prompt asks for tests": 3.0,
    "prompt asks for docs": 4.0,
    "prompt asks for its kind": 6.0,
    "in the session's folder": 1.5,
    "changed on this branch": 1.0,
}
# By kind of prompt. A long one names much in passing, and a follow-up is often about tests.
FLOOR_SHARES = (1, 1, 0.3, 1, 0.5)
# More inputs than these do no better on the teams that are left out.
USE_INPUTS = (
    *("share", "log of share", "path in prompt", "path in last turn", "whole file name"),
    *("used for similar prompts", "used recently", "already touched", "defines symbol"),
    *("words in best chunk", "prompt asks for its kind", "issue", "words", "paths named"),
    *("follow-up", "earlier prompts", "files"),
    *("about process", "about programming", "foreign script", "share in one file"),
)
READ_INPUTS = (
    "file length",
    "is documentation",
    "asks how",
    "has key words in names",
)  # besides those
MATCH_INPUTS = (
    *("has meaning", "share known", "share in one file", "has key words in names", "has phrases"),
    *("has file name", "has symbol", "has path", "one word", "known terms", "files"),
)


def fit(examples: Sequence[Example], without: Collection[str] = ()) -> Model:
    examples = [example for example in examples if example.paths]
    clear = [e for e in examples if e.kind != "session" or e.needed]
    model = Model(
        ranker=_ranker(examples, without),
        topic=_has_answer(clear, TOPIC_WEIGHTS, list(examples[0].features)),
        use={"bias": 0},
        read={"bias": 0},
        match=_has_answer(examples, MATCH_WEIGHTS, MATCH_INPUTS),
    )
    names = [name for name in (*USE_INPUTS, *READ_INPUTS) if name not in without]
    table, used, read, worth = _best_candidates(examples, model, names)
    count = sum(name in USE_INPUTS for name in names)
    model.use = _logistic(names[:count], table[:, :count], used, worth, is_signed=False)
    model.read = _logistic(names, table, read, worth, is_signed=False)
    return model


def _has_answer(
    examples: Sequence[Example], worth: Mapping[str, float], names: Sequence[str]
) -> dict[str, float]:
    examples = [example for example in examples if example.kind in worth]
    table = np.array([[example.features[name] for name in names] for example in examples])
    truth = np.array([bool(example.wanted) for example in examples])
    return _logistic(names, table, truth, np.array([worth[e.kind] for e in examples], float))


def _best_candidates(
    examples: Sequence[Example], model: Model, names: Sequence[str]
) -> tuple[Floats, Floats, Floats, Floats]:
    """Their inputs, whether each was used, how much of it was read, and what each counts for."""
    tables, used, read, worth = [], [], [], []
    sizes = Counter(example.repository for example in examples if example.kind == "session")
    usual_size = sizes.total() / len(sizes)
    for example in (e for e in examples if e.kind in USE_WEIGHTS):
        scores = model.predict(example.signals, example.features).contributions.sum(axis=0)
        inputs = use_inputs(example.signals, example.features, scores)
        best, table = np.argsort(-scores)[:GATED], np.empty((len(names), len(scores)))
        for row, name in zip(table, names, strict=True):
            row[:] = inputs.get(name, 0)
        tables.append(table.T[best])
        paths = [example.paths[number] for number in best]
        used += [path in example.wanted for path in paths]
        shares = example.read if example.kind == "session" else dict.fromkeys(example.wanted, 1)
        read += [shares.get(path, 0) for path in paths]
        balance = (usual_size / sizes.get(example.repository, usual_size)) ** 0.5
        worth += [USE_WEIGHTS[example.kind] * balance] * len(best)
    return np.concatenate(tables), np.array(used), np.array(read), np.array(worth)


def _ranker(examples: Sequence[Example], without: Collection[str]) -> dict[str, list[float]]:
    """Makes the wanted files likely under a softmax over each example's candidates."""
    examples = [e for e in examples if e.kind in RANKER_WEIGHTS and e.labels.any()]
    names = [*dict.fromkeys([*(name for e in examples for name in e.signals), *FLOORS])]
    names = [name for name in names if name not in (*without, "file length")]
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
    worth = np.array([RANKER_WEIGHTS[example.kind] for example in examples])
    worth = (worth / worth.sum())[owner]
    kinds = len(PROMPT_KINDS)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, kinds)
        scores = np.einsum("ij,ij->i", values @ weights, blends)
        scores -= np.maximum.reduceat(scores, starts)[owner]
        log_shares = scores - np.log(np.add.reduceat(np.exp(scores), starts))[owner]
        errors = worth * (np.exp(log_shares) - wanted)
        pull = SHRINKAGE / kinds * weights + LIKENESS * (weights - weights.mean(axis=1)[:, None])
        total = (pull * weights).sum() / 2 - (worth * wanted) @ log_shares
        return total, (values.T @ (errors[:, None] * blends) + pull).ravel()

    bounds = [
        _bounds(name, FLOORS.get(name, 0) * scale * share)
        for name, scale in zip(names, spread, strict=True)
        for share in FLOOR_SHARES
    ]
    found = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-6).x
    weights = (found.reshape(-1, kinds) / spread[:, None]).round(3).tolist()
    return dict(zip(names, weights, strict=True))


def _bounds(name: str, floor: float = 0) -> tuple[float, float]:
    if name in EITHER_WAY:
        return -np.inf, np.inf
    return (-np.inf, -floor) if name in AGAINST else (floor, np.inf)


def _logistic(
    names: Sequence[str], table: Floats, truth: Floats, worth: Floats, is_signed: bool = True
) -> dict[str, float]:
    mean, spread = table.mean(axis=0), np.sqrt(table.var(axis=0) + 0.001)
    values, shares = np.c_[(table - mean) / spread, np.ones(len(table))], worth / worth.sum()

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, pull = values @ weights, GATE_SHRINKAGE * np.append(weights[:-1], 0)
        total = shares @ (np.logaddexp(0, logits) - truth * logits) + pull @ weights / 2
        return total, values.T @ (shares * (1 / (1 + np.exp(-logits)) - truth)) + pull

    names = [*names, "bias"]
    found = minimize(
        loss,
        np.zeros(len(names)),
        jac=True,
        bounds=list(map(_bounds, names)) if is_signed else None,
        tol=1e-7,
    )
    slopes = found.x[:-1] / spread
    weights = np.append(slopes, found.x[-1] - slopes @ mean).round(3).tolist()
    return {name: w for name, w in zip(names, weights, strict=True) if w or name == "bias"}
