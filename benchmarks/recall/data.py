"""The teams' sessions and rules, and vectors for their texts. Both are cached between runs."""

import csv
import json
import pickle
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.recall_harness import BRANCH
from foreword import hosts
from foreword.core.events import Event, Kind
from foreword.settings.schema import Embedding
from foreword.text.embeddings import MAX_TOKENS, Embedder

Session = list[Event]


class Data:
    def __init__(self, bench: Path, repositories: Path, model: Path, cache: Path) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        self.bench, self._repositories, self._cache = bench, repositories, cache
        self._embedder = Embedder(model, Embedding().file)
        self._vector_file = cache / f"vectors-{self._embedder.identity}"
        self._vectors = _load(self._vector_file) if self._vector_file.exists() else {}
        self._sessions: dict[str, Session] = {}
        self.labels = [json.loads(line) for line in (bench / "rules.jsonl").open()]
        self.decisions = json.loads((bench / "decisions.json").read_text())
        self._rows = _table(bench / "team-sessions.tsv")
        self.teams = list(dict.fromkeys(row["repository"] for row in self._rows))

    def rules(self, team: str) -> list[dict]:
        """Each once, without those that were replaced."""
        replaced = {label.get("replaces") for label in self.labels}
        return [
            label
            for label in self.labels
            if label["repository"] == team and label["label"] == "rule"
            if not label.get("same_as") and label["id"] not in replaced
        ]

    def sessions(self, team: str, last: int) -> list[Session]:
        rows = [row for row in self._rows if row["repository"] == team]
        for row in rows[-last:]:
            if row["session"] not in self._sessions:
                self._sessions[row["session"]] = self._session(team, row)
        return [self._sessions[row["session"]] for row in rows[-last:]]

    def vector(self, text: str, max_tokens: int = MAX_TOKENS) -> np.ndarray:
        if (key := (text[:2048], max_tokens)) not in self._vectors:
            self._vectors[key] = self._embedder.encode([text], max_tokens)[0]
        return self._vectors[key]

    def save(self) -> None:
        self._vector_file.write_bytes(pickle.dumps(self._vectors))

    def _session(self, team: str, row: dict[str, str]) -> Session:
        saved = self._cache / f"session-{row['session']}"
        if not saved.exists():
            git = self._repositories / team.replace("/", "+") / "repo"
            show = ["git", "-C", git, "show", f"{BRANCH}:{row['transcript']}"]
            transcript = self._cache / "transcript.jsonl"
            transcript.write_bytes(subprocess.check_output(show))
            batches = hosts.get("claude-code").read(transcript, "")
            events = [event for batch in batches for event in batch.events if not event.subagent]
            for event in events:
                if event.kind is Kind.TOOL:
                    event.tool.output = ""
            saved.write_bytes(pickle.dumps(events))
        return _load(saved)


def _table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _load(path: Path):
    return pickle.loads(path.read_bytes())
