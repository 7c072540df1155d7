"""Signals from the session, which let "now do the same for deletes" find its code."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from foreword.code.ranking import prompt
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.signals import Signals, symbols
from foreword.code.ranking.signals.files import subject_of
from foreword.code.ranking.signals.history import History
from foreword.code.ranking.signals.postings import Candidates
from foreword.code.ranking.signals.words import phrases

PROMPT_CHARS, ANSWER_CHARS = 400, 1500
LAST_TURN_TERMS = 30
LATEST_FILES = 8

_COMMAND_FILE = re.compile(r"\.\w+/(?:commands?|prompts|skills)/(.+?)(?:/SKILL)?\.(?:md|toml)$")


@dataclass(frozen=True)
class Session:
    """What the agent has been working on. Paths are from the root of the snapshot."""

    touched: Mapping[str, int] = field(default_factory=dict)  # how many turns ago; latest last
    in_context: frozenset[str] = frozenset()  # the agent has the whole of these
    last_prompt: str = ""
    last_answer: str = ""
    earlier_prompts: int = 0
    past_turns: History = field(default_factory=History)  # in any of the repository's sessions
    folder: str = ""  # where the agent is, if that is below the root
    changed: frozenset[str] = frozenset()  # on this branch, committed or not
    attaches_mentions: bool = False  # the host gives the agent the files that are named as `@path`

    @property
    def latest(self) -> list[str]:
        return list(self.touched)[-LATEST_FILES:]

    def last_turn(self, reader: Reader) -> Query:
        said = prompt.parse(
            f"{self.last_prompt[:PROMPT_CHARS]}\n{self.last_answer[-ANSWER_CHARS:]}"
        )
        if len(self.last_answer) > ANSWER_CHARS:
            said = replace(said, mentions=prompt.mentions(self.last_answer))
        return Query(reader, said, self.folder, LAST_TURN_TERMS)

    def eligible(self, paths: Collection[str], query: Query) -> set[str]:
        """Not what the agent has or its host is about to give it, nor what the prompt rules out."""
        kept = (
            set(paths) - self.in_context - (query.references if self.attaches_mentions else set())
        )
        if command := query.prompt.command.replace(":", "/"):
            kept -= {p for p in kept if (own := _COMMAND_FILE.search(p)) and own[1] == command}
        if self.folder and query.prompt.means_this_folder:
            return {p for p in kept if p.startswith(f"{self.folder}/") or p in query.paths}
        return kept

    def signals(self, candidates: Candidates, last_turn: Query | None) -> Signals:
        paths = candidates.paths
        is_touched = np.array([path in self.touched for path in paths], np.float64)
        found = {"already touched": is_touched}
        if self.folder:
            is_inside = [path.startswith(f"{self.folder}/") for path in paths]
            found["in the session's folder"] = np.array(is_inside, np.float64)
        if self.changed:
            found["changed on this branch"] = np.array([p in self.changed for p in paths], float)
        if last_turn:
            by_subject = {subject_of(path): 1 / self.touched[path] for path in self.latest}
            is_paired = np.array([by_subject.get(subject_of(path), 0.0) for path in paths])
            found |= {
                "test or subject of touched file": is_paired * (1 - is_touched),
                "path in last turn": candidates.look_up(last_turn.paths),
                "phrases of last turn": phrases(candidates, last_turn.prompt.sequence),
                "symbols of last turn": symbols.uses(last_turn, candidates),
            }
        return found
