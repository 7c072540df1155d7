"""What Foreword needs from a host."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from foreword.core.events import Batch, Event, Kind, Reply
from foreword.errors import ForewordError


class UnreadFormat(ForewordError):
    """A host's file in a format that has no reader. The message names the format."""


@dataclass(frozen=True)
class Delivery:
    """One run of the hook."""

    id: str
    time: float
    cwd: str
    env: Mapping[str, str]


class Reader(Protocol):
    def __call__(self, path: Path, cursor: str = "", session: str = "") -> Iterator[Batch]:
        """A transcript's events after `cursor`, in order, in batches of bounded size.

        Where a host keeps many sessions in one file, `session` picks one.
        """


@dataclass(frozen=True)
class Host:
    name: str
    # Usually one event; none for a payload of no interest. The reply is to the last.
    events: Callable[[dict[str, Any], Delivery], list[Event]]
    # What the hook prints for a reply that is not empty.
    render: Callable[[dict[str, Any], Event, Reply], bytes]
    # The files in which this host keeps its past sessions, given the environment.
    transcripts: Callable[[Mapping[str, str]], list[Path]]
    # Whether this host wrote the file.
    recognises: Callable[[Path], bool]
    read: Reader
    # By a text alone: who wrote it in the user's role, and the part that is worth keeping.
    classify: Callable[[str], tuple[Kind, str]]

    def read_session(self, path: Path, session: str, cursor: str = "") -> Iterator[Batch]:
        return self.read(path, cursor, session)
