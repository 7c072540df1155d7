"""Every benchmark prompt with its candidates' signals, as the ranker would see them."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import normpath

import numpy as np

from benchmarks.ranking import sessions, sets
from benchmarks.ranking.repositories import Repositories
from benchmarks.ranking.revisions import Revisions
from foreword.code.engines.builtin import PROMPT_LINES
from foreword.code.ranking import prompt
from foreword.code.ranking.ranker import NO_SESSION, Ranking
from foreword.code.ranking.signals import Floats
from foreword.code.ranking.signals.history import History, Task
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.sources import Sources
from foreword.context.agent import Agent
from foreword.context.code import session_of
from foreword.core.events import Kind
from foreword.search.model import PROMPT_TOKENS

FOLDS = 5
UNRELATED_EACH = 12
ASIDE_SHARE = 0.1  # of a session's turns, those after which something unrelated is asked
TINY_EACH, TINY_FILES, TINY_LINES = 6, 5, 25
PAST_TURNS = 600


@dataclass
class Example:
    # search, meaning, issue, session, tiny or tiny meaning; unrelated, which is about no code;
    # or elsewhere, which is a search that was meant for another repository
    kind: str
    repository: str
    fold: int  # the same for all of a repository's examples
    text: str
    wanted: list[str]
    asked: prompt.Prompt
    paths: list[str] = field(default_factory=list)
    signals: dict[str, Floats] = field(default_factory=dict)
    features: dict[str, float] = field(default_factory=dict)
    # In a session:
    opened: list[str] = field(default_factory=list)  # read or edited, as Foreword records it
    needed: list[str] = field(default_factory=list)  # opened, and not touched before
    read: dict[str, float] = field(default_factory=dict)  # the share of the lines to be shown
    touched: frozenset[str] = frozenset()
    has_calls: bool = False

    @property
    def labels(self) -> Floats:
        """What should rank first. In a session that is the files new to the agent."""
        return np.array([p in self.wanted and p not in self.touched for p in self.paths], float)


class Collector:
    def __init__(self, data: Path, repositories: Repositories, revisions: Revisions) -> None:
        self._data, self._repositories, self._revisions = data, repositories, revisions
        self._random = random.Random(0)
        self._unrelated = sets.unrelated_prompts()

    def searches(self) -> Iterator[Example]:
        by_meaning = {s.repository: s.queries for s in sets.by_meaning(self._data)}
        subjects = sets.code_search(self._data)
        for number, subject in enumerate(subjects):
            sources = self._revisions.load(*subject[:3])
            place = subject.repository, number % FOLDS
            for query in subject.queries:
                yield self._example("search", *place, sources, query)
            for query in by_meaning.get(subject.repository, ()):
                yield self._example("meaning", *place, sources, query)
                tiny = self._tiny(subject, sources, query)
                yield self._example("tiny meaning", *place, tiny, query)
            for text in self._random.sample(self._unrelated, UNRELATED_EACH):
                yield self._example("unrelated", *place, sources, sets.Query(text, []))
            others = [q for other in subjects if other is not subject for q in other.queries]
            for query in self._random.sample(others, UNRELATED_EACH):
                yield self._example("elsewhere", *place, sources, query._replace(targets=[]))
            known = [q for q in subject.queries if q.targets[0].path in sources.snapshot.files]
            for query in self._random.sample(known, min(TINY_EACH, len(known))):
                tiny = self._tiny(subject, sources, query)
                yield self._example("tiny", *place, tiny, query)
                task = self._random.choice(sets.request_forms()).format(query.text)
                yield self._example("tiny", *place, tiny, query._replace(text=task))
                other = self._random.choice(others)._replace(targets=[])
                yield self._example("elsewhere", *place, tiny, other)
                for text in self._random.sample(self._unrelated, 4):
                    yield self._example("unrelated", *place, tiny, sets.Query(text, []))

    def issues(self) -> Iterator[Example]:
        subjects = sets.issues(self._data)
        names = sorted({subject.repository for subject in subjects})
        for subject in subjects:
            place = subject.repository, names.index(subject.repository) % FOLDS
            sources = self._revisions.load(*subject[:3])
            yield self._example("issue", *place, sources, subject.queries[0])

    def turns(self) -> Iterator[Example]:
        for number, (team, recordings) in enumerate(sessions.by_team(self._data).items()):
            past: list[Task] = []
            for recording in recordings:
                yield from self._session(team, number % FOLDS, recording, past)

    def _session(
        self, team: str, fold: int, recording: sessions.Recording, past: list[Task]
    ) -> Iterator[Example]:
        """It adds its turns to `past`."""
        sources = self._revisions.load(team, recording.revision)
        name = f"{sessions.BRANCH}:{recording.transcript}"
        root, turns = self._revisions.cached(
            f"{team} {name}", lambda: sessions.read(self._repositories.read(team, name))
        )
        agent = Agent()
        for turn in turns:
            asked, *rest = turn.events
            agent.observe(asked)
            past_turns = History(past[:-PAST_TURNS:-1])
            state = replace(session_of(agent, root), past_turns=past_turns, attaches_mentions=True)
            query = sets.Query(
                asked.text, list(map(sets.Target, turn.used)), asked.kind is Kind.PLAN
            )
            example = self._example("session", team, fold, sources, query, state, turn.reads(root))
            example.wanted = [path for path in example.wanted if path in sources.snapshot.files]
            example.needed = [p for p in example.wanted if p in turn.opened.keys() - state.touched]
            example.opened, example.touched = list(turn.opened), frozenset(state.touched)
            example.has_calls = any(event.tool for event in rest)
            yield example
            if self._random.random() < ASIDE_SHARE:
                aside = sets.Query(self._random.choice(self._unrelated), [])
                yield self._example("unrelated", team, fold, sources, aside, state)
            for event in rest:
                agent.observe(event)
            if example.has_calls:
                past.append(Task.of(asked.text, list(turn.opened)))

    def _tiny(self, subject: sets.Subject, sources: Sources, query: sets.Query) -> Sources:
        """A project in its first days: the lines that answer, and a few of some other files."""
        answer = query.targets[0].path
        others = self._random.sample(sorted(sources.snapshot.files), TINY_FILES - 1)
        texts = {path: self._lines(subject, path) for path in [*others, answer]}
        spans = {path: self._random.randrange(len(text)) for path, text in texts.items()}
        ranking = Ranking(sources, prompt.parse(query.text), lambda: None)
        if answer in ranking.paths:
            spans[answer] = ranking.locate(ranking.paths.index(answer), TINY_LINES).first - 1
        cut = {path: b"\n".join(texts[path][at : at + TINY_LINES]) for path, at in spans.items()}
        return self._revisions.in_memory(cut)

    def _lines(self, subject: sets.Subject, path: str) -> list[bytes]:
        name = f"{subject.revision}:{normpath(f'{subject.root}/{path}')}"
        return self._repositories.read(subject.repository, name).split(b"\n")

    def _example(
        self,
        kind: str,
        repository: str,
        fold: int,
        sources: Sources,
        query: sets.Query,
        state: Session = NO_SESSION,
        reads: Mapping[str, set[int]] | None = None,
    ) -> Example:
        text = query.text.strip()
        asked = prompt.parse(text, kind in ("search", "elsewhere"), query.is_plan)
        example = Example(kind, repository, fold, text, [t.path for t in query.targets], asked)
        if asked.terms:
            found = Ranking(
                sources, asked, lambda: self._revisions.embed(text, PROMPT_TOKENS), state
            )
            if found.paths:
                example.paths, example.signals = found.paths, found.signals
                example.features = found.features
                example.read = _read(found, reads) if reads else {}
        return example


def _read(ranking: Ranking, reads: Mapping[str, set[int]]) -> dict[str, float]:
    shares = {}
    for path in reads.keys() & ranking.paths:
        first, last, _ = ranking.locate(ranking.paths.index(path), PROMPT_LINES)
        shares[path] = len(reads[path].intersection(range(first, last + 1))) / (last - first + 1)
    return shares
