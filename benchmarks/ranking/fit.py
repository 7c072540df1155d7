"""Fit the ranker and the gate, report how they do on examples held back, and write the weights."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.ranking import learning, scores
from benchmarks.ranking.examples import FOLDS, Collector, Example
from benchmarks.ranking.repositories import Repositories
from benchmarks.ranking.revisions import Revisions
from benchmarks.ranking.sets import Target
from foreword.code.ranking import gate, model
from foreword.settings.schema import Embedding, Settings
from foreword.text.embeddings import Embedder

# For `--ablate`: a pattern for the names of each group's signals.
GROUPS = {
    "words": "chunk|words found",
    "phrases": "phrases (found|of title)",
    "file and folder names": "(file|folder) name",
    "names of definitions": "definition name",
    "symbols, paths and frames": "symbol$|that definition|path in prompt|stack",
    "kind of file": "^is |^prompt |depth|length",
    "references": "imported|mentioned by",
    "git": "commits|changes together",
    "the session": "touched|last turn",
    "past sessions": "^used ",
}


class Trial(NamedTuple):
    example: Example
    paths: list[str]  # best first
    chances: list[float]
    given: dict[int, gate.Tier]


def cross_validate(examples: Sequence[Example], without: Collection[str] = ()) -> list[Trial]:
    trials: list[Trial] = []
    for fold in range(FOLDS):
        fitted = learning.fit([e for e in examples if e.fold != fold], without)
        trials += [_predict(fitted, e) for e in examples if e.fold == fold]
    return trials


def _predict(fitted: model.Model, example: Example) -> Trial:
    if not example.paths:
        return Trial(example, [], [], {})
    order, by_file, on_topic, *_ = fitted.predict(example.signals, example.features)
    paths = [example.paths[number] for number in order]
    chances = [by_file[number] for number in order]
    touched = [at for at, path in enumerate(paths) if path in example.touched]
    given = gate.choose(chances, example.features, on_topic, Settings().top_k, touched)
    return Trial(example, paths, chances, given)


def measure(trials: Sequence[Trial]) -> dict[str, float]:
    """By file, and as if no pointer were ever dropped for being a repeat."""
    by_repository, outcomes = defaultdict(list), defaultdict(list)
    ranked = defaultdict(list)
    for example, paths, _, given in trials:
        named = [paths[number] for number in given]
        shown = [paths[number] for number, tier in given.items() if tier != "pointer"]
        needed = example.needed if example.kind == "session" else example.wanted
        outcomes[example.kind].append(scores.Outcome(named, shown, example.wanted, needed))
        if example.kind == "search":
            found = scores.ndcg(
                list(map(Target, paths)), list(map(Target, dict.fromkeys(example.wanted)))
            )
            by_repository[example.group].append(found)
        elif example.kind in ("issue", "meaning"):
            ranked[example.kind].append(
                (named if example.kind == "issue" else paths, example.wanted[0])
            )
    figures = {"search NDCG": fmean(map(fmean, by_repository.values()))}
    for kind, pairs in ranked.items():
        figures |= {f"{kind} {k}": v for k, v in scores.first_and_in_five(pairs).items()}
    figures |= {f"session {k}": v for k, v in scores.of_sessions(outcomes["session"]).items()}
    figures |= {
        f"{kind} shown": scores.of_sessions(outcomes[kind])["shown"]
        for kind in ("search", "tiny", "tiny meaning")
    }
    return figures | {"unrelated answered": fmean(bool(o.named) for o in outcomes["unrelated"])}


def calibration(trials: Sequence[Trial]) -> str:
    """For real prompts: the chances given to the five best files, and how many were used."""
    pairs = np.array([
        (chance, path in example.wanted)
        for example, paths, chances, _ in trials
        if example.kind == "session"
        for path, chance in zip(paths[:5], chances, strict=False)
    ])  # fmt: skip
    bins = np.digitize(pairs[:, 0], [0.05, 0.1, 0.2, 0.4, 0.6])
    return ", ".join(
        "{:.2f}: {:.2f}".format(*pairs[bins == n].mean(axis=0)) for n in np.unique(bins)
    )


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
    examples = Collector(options.data, repositories, revisions).collect()
    for name, own in examples.items():
        report(name, measure(trials := cross_validate(own)))
        print("  chance given and share used:", calibration(trials))
    models = {name: learning.fit(own) for name, own in examples.items()}
    write(models)
    for name, pattern in GROUPS.items() if options.ablate else ():
        group = [signal for signal in models["meaning"].ranker if re.search(pattern, signal)]
        report(f"without {name}", measure(cross_validate(examples["meaning"], group)))


if __name__ == "__main__":
    main()
