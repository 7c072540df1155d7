"""Measure code recall on one set, through the public commands and the hook."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean

from benchmarks.ranking import changes, scores, sets
from benchmarks.ranking.engines import Foreword, Semble
from benchmarks.ranking.repositories import Repositories

# For the right lines: projects that the line finder was not tuned to.
LINE_REPOSITORIES = ("pallets/flask", "pylint-dev/pylint", "mwaskom/seaborn")
COMMITS_EACH = 25


class Bench:
    def __init__(
        self, data: Path, repositories: Repositories, engine: Foreword | Semble, trees: Path
    ):
        self._data, self._repositories, self._engine, self._trees = (
            data,
            repositories,
            engine,
            trees,
        )

    def search(self) -> dict[str, float]:
        gains, ranged = defaultdict(list), []
        for subject, query in self._asked(sets.code_search(self._data)):
            results = self._engine.search(query.text)
            gains[subject.repository].append(scores.ndcg(results, query.targets))
            ranged += [_has_lines(results, [target]) for target in query.targets if target.lines]
        on_lines = fmean(hit for hit in ranged if hit is not None)
        return {"NDCG@10": fmean(map(fmean, gains.values())), "right lines": on_lines}

    def meaning(self) -> dict[str, float]:
        return scores.first_and_in_five([
            ([result.path for result in self._engine.search(query.text)], query.targets[0].path)
            for _, query in self._asked(sets.by_meaning(self._data))
        ])  # fmt: skip

    def issues(self) -> dict[str, float]:
        return scores.first_and_in_five([
            (self._engine.prompt(query.text, f"issue-{number}"), query.targets[0].path)
            for number, (_, query) in enumerate(self._asked(sets.issues(self._data)))
        ])  # fmt: skip

    def lines(self) -> dict[str, float]:
        hits, lengths = [], []
        for repository in LINE_REPOSITORIES:
            subjects = changes.from_commits(self._repositories, repository, "HEAD", COMMITS_EACH)
            for _, query in self._asked(subjects):
                results = self._engine.search(query.text)
                hits.append(_has_lines(results, query.targets))
                lengths += [r.lines[1] - r.lines[0] + 1 for r in results if r.lines]
        found = [hit for hit in hits if hit is not None]
        return {
            "file in ten": len(found) / len(hits),
            "right lines": fmean(found),
            "lines a result": fmean(lengths),
        }

    def _asked(self, subjects: list[sets.Subject]) -> Iterator[tuple[sets.Subject, sets.Query]]:
        for subject in subjects:
            self._enter(*subject[:3])
            yield from ((subject, query) for query in subject.queries)

    def _enter(self, repository: str, revision: str, root: str = ".") -> None:
        self._engine.index(self._repositories.check_out(repository, revision, self._trees) / root)


def _has_lines(results: list[sets.Target], targets: list[sets.Target]) -> bool | None:
    """Whether the first result in the targets' file overlaps one; None if it has no result."""
    found = next((result for result in results if result.path == targets[0].path), None)
    return found and any(scores.overlaps(found, target) for target in targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["search", "issues", "lines", "meaning"])
    parser.add_argument("data", type=Path, help="the folder of the benchmark sets")
    parser.add_argument("--repositories", type=Path, required=True, help="where clones are kept")
    parser.add_argument("--model", type=Path, help="the embedding model's folder; else words only")
    parser.add_argument("--semble", type=Path, help="measure this Semble program instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        model = options.model and options.model.resolve()
        with closing(
            Semble(folder, options.semble) if options.semble else Foreword(folder, model)
        ) as engine:
            bench = Bench(options.data, Repositories(options.repositories), engine, folder)
            for name, value in getattr(bench, options.set)().items():
                print(f"{name}: {value:.3f}")


if __name__ == "__main__":
    main()
