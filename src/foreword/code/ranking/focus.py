"""Signals from the session, which let "now do the same for deletes" find its code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from posixpath import dirname

import numpy as np

from foreword.code.ranking import question
from foreword.code.ranking.corpus import Corpus, Entry
from foreword.code.ranking.episodes import Episodes
from foreword.code.ranking.matches import Candidates, Floats
from foreword.code.ranking.naming import Naming
from foreword.code.ranking.traits import TEST_NAMES, subject_of
from foreword.code.ranking.wording import WordFit, Wording

PROMPT_CHARS, ANSWER_CHARS = 400, 1500
TALK_TERMS = 30
MAX_ANCHORS = 8
BY_TALK = 8


@dataclass(frozen=True)
class Focus:
    """What the session has been about. Paths are from the root of the snapshot."""

    touched: Mapping[str, int] = field(default_factory=dict)  # how many turns ago; latest last
    edited: frozenset[str] = frozenset()
    held: frozenset[str] = frozenset()  # the agent has the whole of these in its context
    last_prompt: str = ""
    last_answer: str = ""
    past_turns: Episodes = field(default_factory=Episodes)  # in any of the repository's sessions

    @property
    def anchors(self) -> list[str]:
        return list(self.touched)[-MAX_ANCHORS:]


class Attention:
    def __init__(self, corpus: Corpus, focus: Focus) -> None:
        self._corpus, self._focus = corpus, focus
        said = f"{focus.last_prompt[:PROMPT_CHARS]}\n{focus.last_answer[-ANSWER_CHARS:]}"
        talk = question.parse(said)
        self.wording, self._naming = Wording(corpus, talk, TALK_TERMS), Naming(corpus, talk)

    def candidates(self) -> list[Entry]:
        subjects = sorted(set(map(subject_of, self._focus.anchors)))
        siblings = {
            form.format(subject): 1.0 for subject in subjects for form in ("{}", *TEST_NAMES)
        }
        terms = dict.fromkeys(self.wording.terms[: TALK_TERMS // 2], 1.0)
        return [
            *self._corpus.entries([*self._naming.named_files(), *self._focus.anchors]),
            *self._corpus.best({"filename": siblings}, 2 * MAX_ANCHORS),
            *self._corpus.best({"body": terms, "symbols": self._naming.index_terms()}, BY_TALK),
        ]

    def signals(self, candidates: Candidates, fit: WordFit) -> dict[str, Floats]:
        focus = self._focus
        by_subject = {subject_of(path): 1 / focus.touched[path] for path in focus.anchors}
        by_folder = {dirname(path): 1 / focus.touched[path] for path in focus.anchors}
        rows = [
            (
                entry.path in focus.touched,
                entry.path in focus.edited,
                entry.path not in focus.touched and by_subject.get(entry.name.subject, 0),
                by_folder.get(entry.path.rpartition("/")[0], 0),
                self._naming.paths.get(entry.path, 0),
            )
            for entry in candidates.entries
        ]
        names = (
            "touched",
            "edited",
            "test or subject of touched",
            "beside touched",
            "path in last turn",
        )
        return dict(zip(names, np.array(rows, np.float64).T, strict=True)) | {
            "words of last turn": fit.by_file(self.wording.weights)
        }
