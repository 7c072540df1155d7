"""What a source is asked, and what it offers."""

import time
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from foreword.beads.cache import IssueCache
from foreword.code.commands import Code
from foreword.context.agent import Agent, CodeSpan
from foreword.core.events import Event, Kind
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.history.projects import Projects
from foreword.memory.capture.worker import CaptureWorker
from foreword.memory.index import MemoryIndex
from foreword.memory.local import scope_of
from foreword.memory.recall.instructions import Instructions
from foreword.memory.records import Scope
from foreword.search.model import Model
from foreword.storage.database import Database
from foreword.text.frames import strip_injected

# A source stops waiting this long before the answer is due, which leaves a busy machine time to
# rank, to recall memories and to reply. A short deadline gives up only a share of itself.
MARGIN_SECONDS = 0.4
MARGIN_SHARE = 0.25
# Hosts give the agent these at the start of a session.
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


@dataclass(frozen=True)
class ReplySources:
    """What a reply is drawn from."""

    log: Log
    database: Database
    projects: Projects
    model: Model
    code: Code
    history_index: HistoryIndex
    memory_index: MemoryIndex
    capture: CaptureWorker
    beads_cache: IssueCache


@dataclass(frozen=True)
class Turn:
    """One event that is being answered."""

    sources: ReplySources
    request: Request
    event: Event
    prompt: str  # without injected blocks, cut to `maxQueryChars`; not yet redacted
    agent: Agent
    deadline: float  # for waiting, on `time.monotonic()`
    explain: bool = False  # also fill `Offer.passed_over`
    given: Collection[str] = ()  # the keys of items that the reply holds already

    @classmethod
    def of(
        cls,
        sources: ReplySources,
        request: Request,
        event: Event,
        agent: Agent,
        seconds: float,
        explain: bool = False,
    ) -> "Turn":
        """A turn whose answer is due in `seconds`."""
        prompt = strip_injected(event.text).strip()[: request.settings.max_query_chars]
        deadline = time.monotonic() + seconds - min(MARGIN_SECONDS, MARGIN_SHARE * seconds)
        return cls(sources, request, event, prompt, agent, deadline, explain)

    @classmethod
    def imagined(
        cls, sources: ReplySources, request: Request, kind: Kind, text: str = "", seconds: float = 0
    ) -> "Turn":
        """The first turn of a session that does not exist, on any host, for a person to look at."""
        folder = str(request.folder)
        event = Event(kind=kind, host="", session="", folder=folder, time=time.time(), id="")
        event.text, event.instruction_files = text, tuple((name,) for name in INSTRUCTION_FILES)
        agent = Agent()
        agent.observe(event)
        return cls.of(sources, request, event, agent, seconds, explain=True)

    @cached_property
    def instructions(self) -> Instructions:
        request = self.request
        return Instructions(self.event.instruction_files, request.workspace.root, request.folder)

    @property
    def scope(self) -> Scope:
        return scope_of(self.sources.projects.find(self.request))

    def guard(self, area: str) -> AbstractContextManager[None]:
        return self.sources.log.guard(self.request.fault_area(area))

    def debug(self, stage: str, **data: object) -> None:
        self.sources.log.debug(self.request, stage, **data)


class Quote(NamedTuple):
    """Words from the history: of one message, or else drawn from a whole session."""

    text: str
    message_id: int | None = None
    session_id: int | None = None  # with neither, the session that is being answered


@dataclass(frozen=True)
class Item:
    """One thing to inject. It goes in whole or not at all."""

    tier: Literal["code", "pointer", "rule", "memory", "restored", "start"]
    key: str  # a hash of the content; the same thing is not injected twice
    text: str  # as the agent sees it: a heading and a fence, or one "- " line
    score: float  # from 0 to 1; the weakest go first when space is short
    label: str  # names it without quoting it: "src/auth.py:15-42" or "m-3f2a"
    path: str | None = None  # absolute, for code and pointers
    span: CodeSpan | None = None  # for code, this tells a repeat in place of `key`
    symbols: tuple[str, ...] = ()
    why: dict[str, float] = field(default_factory=dict)  # what each signal added
    summary: str = ""  # a memory's own words, for the user's line
    is_excerpt: bool = False
    revision: int | None = None  # of a memory
    chars: tuple[int, int] | None = None  # of a long memory, the passage that is given
    quote: Quote | None = None  # an excerpt, a restored block, or what stands under a memory


@dataclass
class Offer:
    items: list[Item] = field(default_factory=list)  # past the gate, best first
    passed_over: list[tuple[Item, str]] = field(default_factory=list)  # each with the reason
    notes: list[str] = field(default_factory=list)  # such as "the index is still being built"
