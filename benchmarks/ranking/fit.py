"""Fit the ranker and the gate, report on repositories left out, and write the weights."""

import argparse
import json
import re
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec

from benchmarks.ranking import learning, scores
from benchmarks.ranking.examples import FOLDS, Collector, Example
from benchmarks.ranking.repositories import Repositories
from benchmarks.ranking.revisions import Revisions
from benchmarks.ranking.sets import Target
from foreword.code.engines.builtin import MATCH_CHANCE
from foreword.code.ranking import calibration, gate, model
from foreword.code.ranking.meaning import vectors
from foreword.settings.schema import Embedding, Settings
from foreword.text.embeddings import Embedder

TOP_K = Settings().top_k
# For `--ablate`: a pattern for the names of each group's signals.
GROUPS = {
    "words": "chunk|words found",
    "phrases": "phrases of title",
    "file and folder names": "(file|folder) name",
    "names of definitions": "definition name",
    "symbols, paths and frames": "symbol$|path in prompt|stack",
    "kind of file": "^is |^prompt |depth",
    "references": "imported|mentioned by",
    "git": "commits|changes together",
    "touched files": "touched",
    "the last turn": "last turn",
    "past sessions": "^used ",
}


class Trial(NamedTuple):
    example: Example
    paths: list[str]  # best first
    given: dict[str, gate.Tier]
    is_weak: bool  # as a search


def cross_validate(examples: Sequence[Example], without: Collection[str] = ()) -> list[Trial]:
    fitted = [learning.fit([e for e in examples if e.fold != n], without) for n in range(FOLDS)]
    return try_out(examples, fitted)


def try_out(examples: Sequence[Example], by_fold: Sequence[model.Model]) -> list[Trial]:
    """A team's gate follows its record, as it would in use."""
    trials, records = [], defaultdict(lambda: deque(maxlen=calibration.TURNS))
    for example in examples:
        fitted, record, forecast = by_fold[example.fold], records[example.repository], {}
        trial = Trial(example, [], {}, True)
        if example.paths:
            asked = example.asked
            prediction = fitted.predict(example.signals, example.features)
            paths = [example.paths[number] for number in prediction.order]
            judge = partial(gate.candidates, prediction, example.signals, example.features, asked)
            tiers = gate.choose(judge(calibration.shift(record)), asked, TOP_K)
            is_weak = fitted.match_chance(example.features) < MATCH_CHANCE
            trial = Trial(example, paths, {paths[at]: tier for at, tier in tiers.items()}, is_weak)
            forecast = calibration.forecast(paths, judge())
        if example.has_calls:
            record.appendleft((forecast, example.opened))
        trials.append(trial)
    return trials


def measure(trials: Sequence[Trial]) -> dict[str, float]:
    """By file, and as if nothing were ever dropped for being a repeat."""
    by_kind, gains, teams = defaultdict(list), defaultdict(list), defaultdict(list)
    for trial in trials:
        example, paths, given, _ = trial
        by_kind[example.kind].append(trial)
        if example.kind == "search":
            targets = list(map(Target, dict.fromkeys(example.wanted)))
            gains[example.repository].append(scores.ndcg(list(map(Target, paths)), targets))
        elif example.kind == "session":
            shown = [path for path, tier in given.items() if tier == "code"]
            outcome = scores.Outcome(
                list(given), shown, example.wanted, example.needed, example.read
            )
            teams[example.repository].append(outcome)
    figures = {"search NDCG": fmean(map(fmean, gains.values()))}
    for kind in "issue", "meaning":
        pairs = [
            (list(t.given) if kind == "issue" else t.paths, t.example.wanted[0])
            for t in by_kind[kind]
        ]
        figures |= {f"{kind} {k}": v for k, v in scores.first_and_in_five(pairs).items()}
    by_team = list(map(scores.of_sessions, teams.values()))
    figures |= {name: fmean(team[name] for team in by_team) for name in by_team[0]}
    for kind in "search", "tiny", "unrelated":
        figures[f"{kind} answered"] = fmean(bool(trial.given) for trial in by_kind[kind])
    for kind in "search", "elsewhere":
        figures[f"{kind} weak"] = fmean(trial.is_weak for trial in by_kind[kind])
    return figures


def without_meaning(example: Example) -> Example:
    signals = {n: values for n, values in example.signals.items() if n not in vectors.SIGNALS}
    return replace(example, signals=signals, features=example.features | {"has meaning": 0})


def report(label: str, figures: dict[str, float]) -> None:
    print(
        f"{label}:", ", ".join(f"{name} {value:.3f}" for name, value in figures.items()), flush=True
    )


def write(models: dict[str, model.Model]) -> None:
    text = json.dumps(msgspec.to_builtins(models), indent=1)
    model.WEIGHTS_FILE.write_text(text.replace("\n    ", " ").replace("\n   ]", " ]") + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the benchmark sets")
    parser.add_argument("--repositories", type=Path, required=True, help="where clones are kept")
    parser.add_argument("--cache", type=Path, required=True, help="where indexes are kept")
    parser.add_argument("--model", type=Path, required=True, help="the embedding model's folder")
    parser.add_argument("--ablate", action="store_true", help="also fit without each group")
    options = parser.parse_args()
    repositories = Repositories(options.repositories)
    revisions = Revisions(repositories, options.cache, Embedder(options.model, Embedding().file))
    collector = Collector(options.data, repositories, revisions)
    found = [*collector.turns(), *collector.searches(), *collector.issues()]
    examples = {"meaning": found, "words": list(map(without_meaning, found))}
    for name, own in examples.items():
        report(name, measure(cross_validate(own)))
    models = {name: learning.fit(own) for name, own in examples.items()}
    write(models)
    for name, pattern in GROUPS.items() if options.ablate else ():
        group = [signal for signal in models["meaning"].ranker if re.search(pattern, signal)]
        report(f"without {name}", measure(cross_validate(examples["meaning"], group)))


if __name__ == "__main__":
    main()
