"""What Foreword needs from a host."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foreword.core.events import Batch, Event, Reply


@dataclass(frozen=True)
class Delivery:
    """One run of the hook."""

    id: str
    time: float
    cwd: str
    env: Mapping[str, str]


class Host(ABC):
    name: str

    @abstractmethod
    def events(self, payload: dict[str, Any], delivery: Delivery) -> list[Event]:
        """Usually one event; none for a payload of no interest. The reply is to the last."""

    @abstractmethod
    def render(self, payload: dict[str, Any], event: Event, reply: Reply) -> bytes:
        """What the hook prints for a reply that is not empty."""

    @abstractmethod
    def transcripts(self, env: Mapping[str, str]) -> Iterator[Path]:
        """The files in which this host keeps its past sessions."""

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """Whether this host wrote the file."""

    @abstractmethod
    def read(self, path: Path, cursor: str = "") -> Iterator[Batch]:
        """A transcript's events after `cursor`, in order, in batches of bounded size."""

    def read_session(self, path: Path, session: str, cursor: str = "") -> Iterator[Batch]:
        """Like `read`, but only one session where a host keeps many in one file."""
        return self.read(path, cursor)
