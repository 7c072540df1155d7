"""Reading the benchmark sets."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Target(NamedTuple):
    path: str  # from the indexed root
    lines: tuple[int, int] | None = None


class Query(NamedTuple):
    text: str
    targets: list[Target]
    is_plan: bool = False  # the agent's, sent as the prompt once the user approved it


class Subject(NamedTuple):
    """A folder of a repository at one revision, and what is asked about it."""

    repository: str
    revision: str
    root: str
    queries: list[Query]


def code_search(data: Path) -> list[Subject]:
    subjects = []
    for row in table(data / "code-search" / "repos.tsv"):
        queries = []
        for line in (data / "code-search" / f"{row['name']}.tsv").read_text().splitlines():
            _, text, *columns = line.split("\t")
            targets = [_target(word, row["root"]) for word in " ".join(columns).split()]
            queries.append(Query(text, targets))
        subjects.append(Subject(row["repository"], row["revision"], row["root"], queries))
    return subjects


def by_meaning(data: Path) -> list[Subject]:
    """Model-labelled questions in everyday words, about the repositories of the code-search set."""
    rows = table(HERE / "by_meaning.tsv")
    subjects = []
    for subject in code_search(data):
        own = [row for row in rows if row["repository"] == subject.repository]
        if queries := [Query(row["prompt"], [_target(row["file"], subject.root)]) for row in own]:
            subjects.append(subject._replace(queries=queries))
    return subjects


def unrelated_prompts() -> list[str]:
    """Model-written prompts that are about no code."""
    return (HERE / "unrelated.txt").read_text().splitlines()


def request_forms() -> list[str]:
    """Model-written sentences that make a task of a search's query."""
    return (HERE / "requests.txt").read_text().splitlines()


def issues(data: Path) -> list[Subject]:
    rows = map(json.loads, (data / "issues.jsonl").read_text().splitlines())
    return [
        Subject(row["repo"], row["base_commit"], ".", [Query(row["text"], [Target(row["file"])])])
        for row in rows
    ]


def _target(word: str, root: str) -> Target:
    path, _, span = word.partition(":")
    first, _, last = span.partition("-")
    return Target(path.removeprefix(f"{root}/"), (int(first), int(last)) if span else None)


def table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
