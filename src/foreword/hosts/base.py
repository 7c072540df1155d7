"""What Foreword needs from a host."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from foreword.core.events import Batch, Event, Kind, Reply
from foreword.core.recent import Recent
from foreword.errors import ForewordError
from foreword.hosts.common.fields import Json
from foreword.hosts.common.questions import with_answers

MAX_SESSIONS = 200


class UnreadFormat(ForewordError):
    """A host's file in a format that has no reader. The message names the format."""


@dataclass(frozen=True)
class Delivery:
    """One run of the hook."""

    id: str
    time: float
    cwd: str
    env: Mapping[str, str]


@dataclass
class SessionState:
    """What a session's earlier payloads said, and a later one lacks."""

    tasks: set[str] = field(default_factory=set)  # given out, to subagents not yet identified
    has_task: dict[str, bool] = field(default_factory=dict)  # whether each subagent's is known
    main_session: str = ""  # of a subagent that its host gives a session of its own
    # How much of which transcript was searched for a compaction, by which hook, with what result.
    transcript: str = ""
    searched_bytes: int = 0
    searched_by: str = ""
    compactions: list[Event] = field(default_factory=list)


class Sessions(Recent[str, SessionState]):
    """The state of the sessions that were last active, by their ids."""

    def __init__(self) -> None:
        super().__init__(MAX_SESSIONS, SessionState)


class Reader(Protocol):
    def __call__(self, path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
        """A transcript's events after `cursor`, in order, in batches of bounded size.

        Where a host keeps many sessions in one file, `session` picks one.
        """


@dataclass(frozen=True)
class Host:
    name: str
    # Usually one event; none for a payload of no interest. The reply is to the last.
    translate: Callable[[Json, Delivery, Sessions], list[Event]]
    # What the hook prints for a reply that is not empty.
    render: Callable[[Json, Event, Reply], bytes]
    # The files in which this host keeps its past sessions, given the environment.
    transcripts: Callable[[Mapping[str, str]], list[Path]]
    # Whether this host wrote the file.
    recognises: Callable[[Path], bool]
    read: Reader
    # By a text alone: who wrote it in the user's role, and the words that are worth keeping.
    classify: Callable[[str], tuple[Kind, str]]

    def events(self, payload: Json, delivery: Delivery, sessions: Sessions) -> list[Event]:
        return with_answers(self.translate(payload, delivery, sessions))
