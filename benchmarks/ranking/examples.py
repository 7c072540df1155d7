"""Every benchmark prompt with its candidates' signals, as the ranker would see them."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benchmarks.ranking import sets
from benchmarks.ranking.repositories import Repositories
from benchmarks.ranking.revisions import Revisions
from foreword.code.ranking import prompt
from foreword.code.ranking.ranker import NO_SESSION, Ranking
from foreword.code.ranking.signals import Floats
from foreword.code.ranking.signals.history import History, Task
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.sources import Sources
from foreword.search.model import PROMPT_TOKENS

FOLDS = 5
UNRELATED_EACH = 8
TINY_EACH, TINY_FILES, TINY_LINES = 6, 5, 25


@dataclass
class Example:
    kind: str  # search, meaning, issue, session, unrelated, tiny or tiny meaning
    group: str  # its repository, or its session
    fold: int
    text: str
    wanted: list[str]
    paths: list[str] = field(default_factory=list)
    signals: dict[str, Floats] = field(default_factory=dict)
    features: dict[str, float] = field(default_factory=dict)
    needed: list[str] = field(default_factory=list)  # in a session: wanted, and not touched before
    touched: frozenset[str] = frozenset()

    @property
    def labels(self) -> Floats:
        """What should rank first. In a session that is the files new to the agent, if any."""
        return np.array([path in (self.needed or self.wanted) for path in self.paths], float)


class Collector:
    def __init__(self, data: Path, repositories: Repositories, revisions: Revisions) -> None:
        self._data, self._repositories, self._revisions = data, repositories, revisions
        self._random = random.Random(0)
        self._unrelated = sets.unrelated_prompts()

    def collect(self) -> dict[str, list[Example]]:
        """As seen with the embedding model, and without."""
        pairs = [*self._searches(), *self._issues(), *self._sessions()]
        return {"meaning": [pair[0] for pair in pairs], "words": [pair[1] for pair in pairs]}

    def _searches(self) -> Iterator[list[Example]]:
        by_meaning = {s.repository: s.queries for s in sets.by_meaning(self._data)}
        for number, subject in enumerate(sets.code_search(self._data)):
            sources, place = (
                self._revisions.load(*subject[:3]),
                (subject.repository, number % FOLDS),
            )
            for query in subject.queries:
                yield self._pair("search", *place, sources, query)
            for query in by_meaning.get(subject.repository, ()):
                yield self._pair("meaning", *place, sources, query)
                yield self._pair("tiny meaning", *place, self._tiny(subject, sources, query), query)
            for text in self._random.sample(self._unrelated, UNRELATED_EACH):
                yield self._pair("unrelated", *place, sources, sets.Query(text, []))
            known = [q for q in subject.queries if q.targets[0].path in sources.snapshot.files]
            for query in self._random.sample(known, min(TINY_EACH, len(known))):
                tiny = self._tiny(subject, sources, query)
                yield self._pair("tiny", *place, tiny, query)
                task = self._random.choice(sets.request_forms()).format(query.text)
                yield self._pair("tiny", *place, tiny, query._replace(text=task))
                for text in self._random.sample(self._unrelated, 4):
                    yield self._pair("unrelated", *place, tiny, sets.Query(text, []))

    def _tiny(self, subject: sets.Subject, sources: Sources, query: sets.Query) -> Sources:
        """A project in its first days: the lines that answer, and a few of some other files."""
        answer = query.targets[0].path
        others = self._random.sample(sorted(sources.snapshot.files), TINY_FILES - 1)
        texts = {path: self._revisions.lines(*subject[:3], path) for path in [*others, answer]}
        spans = {path: self._random.randrange(len(text)) for path, text in texts.items()}
        ranking = Ranking(sources, prompt.parse(query.text), lambda: None)
        if answer in ranking.paths:
            spans[answer] = ranking.locate(ranking.paths.index(answer), TINY_LINES).first - 1
        cut = {path: b"\n".join(texts[path][at : at + TINY_LINES]) for path, at in spans.items()}
        return self._revisions.in_memory(cut)

    def _issues(self) -> Iterator[list[Example]]:
        """Most are of one repository, which is therefore dealt out over the folds."""
        for number, subject in enumerate(sets.issues(self._data)):
            sources = self._revisions.load(*subject[:3])
            yield self._pair(
                "issue", subject.repository, number % FOLDS, sources, subject.queries[0]
            )

    def _sessions(self) -> Iterator[list[Example]]:
        past: list[Task] = []
        for number, session in enumerate(sets.sessions(self._data, self._repositories)):
            sources = self._revisions.load(sets.SESSIONS_REPOSITORY, session.revision)
            place = session.name, number % FOLDS
            state, held = Session(), frozenset[str]()
            for turn in session.turns:
                state = replace(state, past_turns=History(past[::-1]))
                used = list(dict.fromkeys(use.path for use in turn.uses))
                query = sets.Query(turn.prompt, list(map(sets.Target, used)))
                pair = self._pair("session", *place, sources, query, replace(state, held=held))
                for example in pair:
                    example.needed = [
                        p for p in used if p in session.files and p not in state.touched
                    ]
                    example.touched = frozenset(state.touched)
                yield pair
                if self._random.random() < 0.2:
                    aside = sets.Query(self._random.choice(self._unrelated), [])
                    yield self._pair("unrelated", *place, sources, aside, replace(state, held=held))
                whole = {
                    u.path for u in turn.uses if u.tool == "Read" and not (u.offset or u.limit)
                }
                held = frozenset() if turn.compacted else held | whole
                state = _after(state, turn)
                past.append(Task.of(turn.prompt, used))

    def _pair(
        self,
        kind: str,
        group: str,
        fold: int,
        sources: Sources,
        query: sets.Query,
        state: Session = NO_SESSION,
    ) -> list[Example]:
        text, wanted = query.text.strip(), [target.path for target in query.targets]
        asked, pair = prompt.parse(text, literally=kind == "search"), []
        for vector in self._revisions.embed([text], PROMPT_TOKENS)[0], None:
            example = Example(kind, group, fold, text, wanted)
            if asked.terms and (found := Ranking(sources, asked, lambda v=vector: v, state)).paths:
                example.paths, example.signals = found.paths, found.signals
                example.features = found.features
            pair.append(example)
        return pair


def _after(state: Session, turn: sets.Turn) -> Session:
    touched = {path: age + 1 for path, age in state.touched.items()}
    for use in turn.uses:
        touched.pop(use.path, None)
        touched[use.path] = 1
    answer = turn.answer or state.last_answer
    return Session(touched, last_prompt=turn.prompt, last_answer=answer)
