"""Signals from the session, which let "now do the same for deletes" find its code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from posixpath import dirname

import numpy as np

from foreword.code.ranking import prompt
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.signals import Signals, symbols
from foreword.code.ranking.signals.files import subject_of
from foreword.code.ranking.signals.history import History
from foreword.code.ranking.signals.postings import Candidates
from foreword.code.ranking.signals.words import WordMatches, phrases

PROMPT_CHARS, ANSWER_CHARS = 400, 1500
LAST_TURN_TERMS = 30
LATEST_FILES = 8


@dataclass(frozen=True)
class Session:
    """What the agent has been working on. Paths are from the root of the snapshot."""

    touched: Mapping[str, int] = field(default_factory=dict)  # how many turns ago; latest last
    held: frozenset[str] = frozenset()  # the agent has the whole of these in its context
    last_prompt: str = ""
    last_answer: str = ""
    past_turns: History = field(default_factory=History)  # in any of the repository's sessions

    @property
    def latest(self) -> list[str]:
        return list(self.touched)[-LATEST_FILES:]

    def last_turn(self, reader: Reader) -> Query:
        said = f"{self.last_prompt[:PROMPT_CHARS]}\n{self.last_answer[-ANSWER_CHARS:]}"
        return Query(reader, prompt.parse(said), LAST_TURN_TERMS)

    def signals(self, candidates: Candidates, last_turn: WordMatches) -> Signals:
        by_subject = {subject_of(path): 1 / self.touched[path] for path in self.latest}
        by_folder = {dirname(path): 1 / self.touched[path] for path in self.latest}
        is_touched = np.array([path in self.touched for path in candidates.paths], np.float64)
        is_paired = np.array([by_subject.get(subject_of(path), 0.0) for path in candidates.paths])
        return {
            "already touched": is_touched,
            "test or subject of touched file": is_paired * (1 - is_touched),
            "beside touched file": np.array(
                [by_folder.get(dirname(path), 0.0) for path in candidates.paths]
            ),
            "path in last turn": candidates.look_up(last_turn.query.paths),
            "words of last turn": last_turn.by_file(),
            "phrases of last turn": phrases(candidates, last_turn.query.prompt.sequence),
            "symbols of last turn": symbols.uses(last_turn.query, candidates),
        }
