"""What searches code: Foreword's `builtin` index, or the `semble` program."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from foreword.code.ranking import gate
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.ranker import Hit
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.uses import Uses
from foreword.code.report import Report
from foreword.code.targets import Target
from foreword.core.health import Check, Status
from foreword.core.request import Request


class Question(NamedTuple):
    """A prompt for which a hook wants code."""

    text: str
    parsed: Prompt
    time: float
    deadline: float  # for waiting, on `time.monotonic()`
    session_in: Callable[[Path], Session]  # what the agent has done in the tree at that root
    is_trial: bool  # as by `recall --explain`, which waits for everything and is not recorded


class Entry(NamedTuple):
    root: Path
    judged: gate.Candidate
    hit: Callable[[], Hit | None]  # reads the file; None if it has changed


class Shortlist(NamedTuple):
    notes: list[str]  # on what could not be searched
    entries: Sequence[Entry] = ()  # best first, and known by their positions
    # Takes the entries whose lines the agent has seen, and gives those that it should get.
    choose: Callable[[Collection[int]], dict[int, gate.Tier]] = lambda seen: {}
    uses: Sequence[Uses] = ()  # of a symbol that the prompt names, in the first entry's tree


class Engine(Protocol):
    def shortlist(self, request: Request, question: Question) -> Shortlist: ...
    def search(self, request: Request, target: Target, query: str, top_k: int) -> list[Hit]: ...
    def index(self, request: Request, target: Target) -> Report: ...
    def warm_up(self, request: Request, target: Target) -> None: ...
    def status(self, request: Request) -> Status: ...
    def checks(self, request: Request) -> list[Check]: ...
