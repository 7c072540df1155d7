"""Fit the gates of memory recall, and score them on teams that the fit has not seen.

Usage: python -m benchmarks.recall DATA_FOLDER --repositories FOLDER --model FOLDER [--write]

The examples in this folder's tables are model-written.
"""

import argparse
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import mean

import msgspec
import numpy as np
from scipy.optimize import minimize

from benchmarks.recall import examples
from benchmarks.recall.data import Data
from benchmarks.recall.examples import Candidate, Example
from foreword.memory.recall import fitted, relevant
from foreword.memory.recall.fitted import Allowance, Gate

SHRINKAGE = 0.02
# With so few examples, it helps to know which way a signal points. The rest point up.
AGAINST = {
    "query length",
    "background",
    "rare words elsewhere",
    "not in English",
    "message length",
}
# The share of the unrelated examples of each kind that must get nothing. These set the bars.
MEMORY_SILENCE = {"unrelated": 0.85}
SESSION_SILENCE = {"unrelated": 0.99, "own history": 0.85}
REMARK_SILENCE = {"touches on": 0.95, "real prompt": 0.9995}
# Of rules that did not fit into a start: the share that must come when needed, and how many a real
# session may get on average.
RULES_DELIVERED, RULES_A_SESSION = 0.68, 9
LEEWAYS, RISES = (0, 0.5, 1, 1.25, 1.5, 1.75, 2), (0.1, 0.15, 0.2, 0.25, 0.3)

Judged = tuple[Example, list[tuple[float, Candidate]]]


def logistic(found: Iterable[Example], with_meaning: bool) -> dict[str, float]:
    rows = [c for e in found for c in e.candidates if ("meaning" in c.signals) == with_meaning]
    names = list(rows[0].signals)
    values = np.array([[1, *(row.signals[name] for name in names)] for row in rows], float)
    wanted = np.array([row.is_wanted for row in rows], float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shrunk = values @ weights, np.r_[0, weights[1:]]
        total = (np.logaddexp(0, odds) - wanted * odds).sum() + SHRINKAGE * shrunk @ shrunk
        return total, values.T @ (1 / (1 + np.exp(-odds)) - wanted) + 2 * SHRINKAGE * shrunk

    bounds = [(None, None), *((None, 0) if name in AGAINST else (0, None) for name in names)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x
    return dict(zip(["bias", *names], best.round(2).tolist(), strict=True))


def fit_gate(
    taught: set[str], silence: dict[str, float], by_words: list[Example], by_both: list[Example]
) -> Gate:
    """`taught` names the kinds of example that the weights are fitted to."""
    gate = Gate()
    for weights, found in ((gate.by_words, by_words), (gate.with_meaning, by_both)):
        if found:
            weights |= logistic((e for e in found if e.kind in taught), found is by_both)
            judged = judge(gate, found)
            bar = max(np.quantile(best_margins(judged, kind), silence[kind]) for kind in silence)
            weights["bias"] = round(weights["bias"] - float(bar) - 0.01, 2)
    return gate


def judge(gate: Gate, found: Iterable[Example]) -> list[Judged]:
    def ranked(example: Example) -> list[tuple[float, Candidate]]:
        pairs = ((gate.judge(c.signals).margin, c) for c in example.candidates)
        return sorted(pairs, key=lambda pair: -pair[0])

    return [(example, ranked(example)) for example in found]


def best_margins(judged: list[Judged], kind: str) -> list[float]:
    return [ranked[0][0] if ranked else -99 for example, ranked in judged if example.kind == kind]


def give_rules(judged: list[Judged], allowance: Allowance) -> tuple[list[bool], list[int]]:
    """Whether each rule came with its prompt or its action, and how many each session got."""
    given: dict[tuple[str, object], set[object]] = defaultdict(set)
    for example, ranked in judged:
        if example.team != examples.WRITTEN and example.kind != "unrelated":
            known = given[example.kind, example.key]
            bar = allowance.bar(is_rule=True, given=len(known))
            news = [c.name for margin, c in ranked if margin >= bar and c.name not in known]
            known.update(news[: relevant.MAX_MEMORIES])
    return (
        [key in names for (kind, key), names in given.items() if kind == "needs a rule"],
        [len(names) for (kind, _), names in given.items() if kind == "real step"],
    )


def fit_allowance(judged: list[Judged]) -> Allowance:
    """The least leeway that delivers enough, and the least rise that keeps within the cost."""
    for allowance in itertools.starmap(Allowance, itertools.product(LEEWAYS, RISES)):
        delivered, counts = give_rules(judged, allowance)
        if mean(delivered) >= RULES_DELIVERED and mean(counts) <= RULES_A_SESSION:
            break
    return allowance


def cross_validate(
    title: str, fit: Callable[..., Gate], by_words: list[Example], by_both: list[Example]
) -> Gate:
    """Print the scores of each team under a gate fitted without it, and return the gate of all."""
    held_out: dict[str, list[Judged]] = defaultdict(list)
    delivered, counts = [], []
    for team in dict.fromkeys(example.team for example in by_words):
        rest = [[e for e in found if e.team != team] for found in (by_words, by_both)]
        gate = fit(*rest)
        for name, found in (("by words", by_words), ("with meaning", by_both)):
            held_out[name] += judge(gate, (e for e in found if e.team == team))
        if title == "memories":
            own = judge(gate, (e for e in by_both if e.team == team))
            came, sizes = give_rules(own, fit_allowance(judge(gate, rest[1])))
            delivered, counts = delivered + came, counts + sizes
    for name, judged in held_out.items():
        for kind in dict.fromkeys(example.kind for example, _ in judged):
            passed = [[c for m, c in ranked if m >= 0] for e, ranked in judged if e.kind == kind]
            right = mean(any(c.is_wanted for c in found) for found in passed)
            print(
                f"{title} {name}, {len(passed)} x {kind}:"
                f" the right one passes {right:.3f}, any passes {mean(map(bool, passed)):.4f}"
            )
    if delivered:
        print(f"rules that come with their prompt or action: {mean(delivered):.3f}")
        print(f"rules that a real session gets: {mean(counts):.1f}")
    return fit(by_words, by_both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repositories", type=Path, required=True, help="holds OWNER+NAME/repo")
    parser.add_argument("--model", type=Path, required=True, help="the embedding model's folder")
    parser.add_argument("--cache", type=Path, help="a folder that keeps sessions and vectors")
    parser.add_argument("--write", action="store_true", help=f"replace {fitted.FILE.name}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        data = Data(arguments.data, arguments.repositories, arguments.model, cache)
        result = fit_all(data)
        data.save()
    if arguments.write:
        fitted.FILE.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n")


def fit_all(data: Data) -> fitted.Fitted:
    result = fitted.load()  # each step below reads what the earlier ones have put here
    result.term_shares = examples.term_shares(data, data.teams)
    result.usual_background = examples.usual_background(data)

    by_words, by_both = (list(examples.for_memories(data, flag)) for flag in (False, True))
    fit = partial(fit_gate, {"needs a rule"}, MEMORY_SILENCE)
    result.memory = cross_validate("memories", fit, by_words, by_both)
    result.allowance = fit_allowance(judge(result.memory, by_both))

    by_words, by_both = (list(examples.for_sessions(data, flag)) for flag in (False, True))
    fit = partial(
        fit_gate, {"decision", "earlier work", "unrelated", "own history"}, SESSION_SILENCE
    )
    result.session = cross_validate("sessions", fit, by_words, by_both)

    fit = partial(fit_gate, {"takes back", "touches on", "real prompt"}, REMARK_SILENCE)
    result.remark = cross_validate("remarks", fit, list(examples.for_remarks(data)), [])
    return result


if __name__ == "__main__":
    main()
