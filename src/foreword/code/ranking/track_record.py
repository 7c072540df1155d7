"""Each project's record: which files its past turns used, and how well they were predicted."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from foreword.code.ranking import calibration, prompt
from foreword.code.ranking.calibration import Forecast
from foreword.code.ranking.ranker import Ranking
from foreword.code.ranking.signals import past_turns
from foreword.code.ranking.signals.history import History, Task
from foreword.code.ranking.signals.past_turns import PastTurn
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.sources import SourceLoader, Sources
from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.core.workspace import Workspace
from foreword.history.projects import Projects
from foreword.text.embeddings import Vector

MAX_PROJECTS = 16
MAX_FORECASTS = 500
DELAY_SECONDS = 0.05
FIRST_LOAD_SECONDS = 0.15  # what a prompt waits for the latest turns, if nothing is loaded yet


@dataclass
class TrackRecord:
    request: Request  # the latest about this project
    turns: History = field(default_factory=History)
    shift: float = 0.0  # see `calibration`
    loaded: list[PastTurn] | None = None  # what those two were made from
    has_new_calls: bool = False
    # Each with its prompt's time.
    forecasts: deque[tuple[float, Forecast]] = field(
        default_factory=lambda: deque(maxlen=MAX_FORECASTS)
    )


class TrackRecords:
    def __init__(self, scheduler: Scheduler, projects: Projects, loader: SourceLoader) -> None:
        self._scheduler = scheduler
        self._projects = projects
        self._loader = loader
        self._records: LRUCache[tuple[Workspace, str], TrackRecord] = LRUCache(MAX_PROJECTS)
        self._lock = threading.Lock()

    def of(self, request: Request, wait: bool = False) -> TrackRecord:
        record = self._record(request)
        if wait:
            self._load(record, math.inf)
        elif record.loaded is None:
            self._load(record, time.monotonic() + FIRST_LOAD_SECONDS)
            self._refresh(request)
        return record

    def observe(self, request: Request, event: Event) -> None:
        """A turn joins the record when it ends, and an interrupted one at the next prompt."""
        record = self._record(request)
        if event.kind is Kind.TOOL:
            record.has_new_calls = True
        elif record.has_new_calls or event.kind is Kind.START:
            record.has_new_calls = False
            self._refresh(request)

    def refresh_all(self) -> None:
        with self._lock:
            records = list(self._records.values())
        for record in records:
            self._refresh(record.request)

    def _refresh(self, request: Request) -> None:
        load = partial(self._load, self._record(request), math.inf, gives_way=True)
        name = f"reading of past turns in {request.workspace.root}"
        self._scheduler.soon(name, load, DELAY_SECONDS)

    def _record(self, request: Request) -> TrackRecord:
        key = request.workspace, request.compartment
        with self._lock:
            record = self._records.get(key) or self._records.setdefault(key, TrackRecord(request))
        record.request = request
        return record

    def _load(self, record: TrackRecord, deadline: float, gives_way: bool = False) -> None:
        """A turn that this process did not answer, such as an imported one, is ranked now."""
        request, loader = record.request, self._loader
        pause: Callable[[], None] = self._scheduler.checkpoint if gives_way else lambda: None
        pause()
        turns = past_turns.read(self._projects.database, self._projects.scope(request))
        if turns == record.loaded:
            return
        pause()
        record.turns, latest = _history(turns), turns[: calibration.TURNS]
        known = dict(record.forecasts)
        if unranked := [at for at, turn in enumerate(latest) if turn.time not in known]:
            if (snapshot := loader.latest(request.workspace.root)) is None:
                return
            sources, older = loader.sources(request, snapshot), _history(turns[len(latest) :])
            embed = partial(loader.model.embed_query, request)
            for at in unranked:
                pause()
                if time.monotonic() < deadline:
                    forecast = _replay(embed, sources, turns[at:], older)
                    record.forecasts.append((turns[at].time, forecast))
        known = dict(record.forecasts)
        outcomes = [(known.get(turn.time, {}), turn.paths) for turn in latest]
        record.shift = calibration.shift(outcomes)
        record.loaded = turns if time.monotonic() < deadline else []


def _history(turns: Sequence[PastTurn]) -> History:
    return History(Task.of(turn.prompt, turn.paths) for turn in turns)


def _replay(
    embed: Callable[[str], Vector | None],
    sources: Sources,
    turns: Sequence[PastTurn],
    older: History,
) -> Forecast:
    """The forecast for the first of `turns`, from those before it and from today's files."""
    turn, *earlier = (other for other in turns if other.session == turns[0].session)
    ages = {p: age for age, t in reversed(list(enumerate(earlier, 1))) for p in t.paths}
    last_prompt = earlier[0].prompt if earlier else ""
    session = Session(ages, frozenset(ages), last_prompt, "", len(earlier), older)
    if not (parsed := prompt.parse(turn.prompt)).terms:
        return {}
    ranking = Ranking(sources, parsed, partial(embed, turn.prompt), session)
    return ranking.forecast() if ranking.paths else {}
