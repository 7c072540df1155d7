"""Reading the benchmark sets."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.ranking.repositories import Repositories, git

HERE = Path(__file__).parent
SESSIONS_REPOSITORY = "entireio/cli"
TRANSCRIPTS_BRANCH = "entire/checkpoints/v1"
FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write")
_NOT_TYPED = re.compile(r"\s*(<[a-z_-]+>|\[Request interrupted|Caveat: )")


class Target(NamedTuple):
    path: str  # from the indexed root
    lines: tuple[int, int] | None = None


class Query(NamedTuple):
    text: str
    targets: list[Target]


class Subject(NamedTuple):
    """A folder of a repository at one revision, and what is asked about it."""

    repository: str
    revision: str
    root: str
    queries: list[Query]


class Use(NamedTuple):
    tool: str
    path: str  # from the top of the repository
    offset: int | None
    limit: int | None


@dataclass
class Turn:
    prompt: str
    uses: list[Use] = field(default_factory=list)
    answer: str = ""
    compacted: bool = False  # by the end of this turn


class Session(NamedTuple):
    name: str
    revision: str
    files: frozenset[str]  # at its start
    turns: list[Turn]


def code_search(data: Path) -> list[Subject]:
    subjects = []
    for row in _table(data / "code-search" / "repos.tsv"):
        queries = []
        for line in (data / "code-search" / f"{row['name']}.tsv").read_text().splitlines():
            _, text, *columns = line.split("\t")
            targets = [_target(word, row["root"]) for word in " ".join(columns).split()]
            queries.append(Query(text, targets))
        subjects.append(Subject(row["repository"], row["revision"], row["root"], queries))
    return subjects


def by_meaning(data: Path) -> list[Subject]:
    """Model-labelled questions in everyday words, about the repositories of the code-search set."""
    rows = _table(HERE / "by_meaning.tsv")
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


def sessions(data: Path, repositories: Repositories) -> Iterator[Session]:
    clone = repositories.path(SESSIONS_REPOSITORY)
    for row in _table(data / "real-sessions.tsv"):
        listing = git(clone, "ls-tree", "-r", "-z", "--name-only", row["revision"])
        files = frozenset(listing.decode().split("\0"))
        transcript = git(clone, "show", f"{TRANSCRIPTS_BRANCH}:{row['transcript']}")
        yield Session(row["session"], row["revision"], files, _turns(transcript, files))


def _turns(transcript: bytes, files: frozenset[str]) -> list[Turn]:
    turns: list[Turn] = []
    folder = ""
    for record in _records(transcript):
        folder = folder or record.get("cwd", "")
        content = record["message"].get("content") or []
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        if record["type"] == "assistant" and turns:
            turns[-1].answer = text or turns[-1].answer
            for block in blocks:
                if block.get("name") in FILE_TOOLS and (use := _use(block, folder, files)):
                    turns[-1].uses.append(use)
        elif record.get("isCompactSummary") and turns:
            turns[-1].compacted = True
        elif record["type"] == "user" and text.strip() and _is_typed(record, text):
            turns.append(Turn(text))
    return turns


def _is_typed(record: dict[str, Any], text: str) -> bool:
    return not (record.get("isMeta") or record.get("isCompactSummary") or _NOT_TYPED.match(text))


def _records(transcript: bytes) -> Iterator[dict[str, Any]]:
    for line in transcript.splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if record.get("type") in ("user", "assistant") and not record.get("isSidechain"):
            yield record


def _use(call: dict[str, Any], folder: str, files: frozenset[str]) -> Use | None:
    """The work tree was elsewhere, and some sessions reach into a second one."""
    arguments = call["input"]
    written = arguments.get("file_path", "")
    steps = written.split("/")
    tails = ("/".join(steps[start:]) for start in range(len(steps) - 1))
    inside = written.removeprefix(f"{folder}/") if written.startswith(f"{folder}/") else None
    path = next((tail for tail in tails if tail in files), inside)
    return (
        Use(call["name"], path, arguments.get("offset"), arguments.get("limit")) if path else None
    )


def _target(word: str, root: str) -> Target:
    path, _, span = word.partition(":")
    first, _, last = span.partition("-")
    return Target(path.removeprefix(f"{root}/"), (int(first), int(last)) if span else None)


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
