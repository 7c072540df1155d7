"""What happens in a session, in terms that belong to no host."""

import math
from enum import StrEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr


class Kind(StrEnum):
    START = "start"
    PROMPT = "prompt"  # typed by a person
    NOTICE = "notice"  # machine text in the user's role: notifications, heartbeats
    TOOL = "tool"
    PLAN = "plan"  # a plan in `text`, or a to-do list in `todos`
    ANSWER = "answer"
    INTERRUPT = "interrupt"
    SUBAGENT = "subagent"  # one starts; `text` is its task, where the host tells
    COMPACTING = "compacting"  # the host is about to summarise
    COMPACTED = "compacted"  # the agent has just lost its context
    SUMMARY = "summary"  # the text that the host kept in its place
    REWIND = "rewind"  # the user undid some turns, up to this event
    END = "end"


# The lines of a file that was searched or changed, and not shown.
NO_LINES = (0, 0)


class FileUse(Struct, frozen=True, omit_defaults=True):
    path: str  # absolute
    edited: bool = False
    lines: tuple[int, int] | None = None  # the first and last that the agent saw; None for all

    def __post_init__(self) -> None:
        force_setattr(self, "path", _usable(self.path))


class ToolCall(Struct, omit_defaults=True):
    name: str
    input: str  # the command line, or the arguments as text
    output: str = ""
    failed: bool = False
    files: list[FileUse] = []
    command: str = ""  # of a shell tool
    new_text: str = ""  # what an editing tool or a patch wrote


class Question(Struct, frozen=True, omit_defaults=True):
    text: str
    is_choice: bool = False  # the answer is only options that the agent offered, in its wording


class Rewind(Struct, frozen=True, omit_defaults=True):
    """Which turns were undone: those from one prompt on, or all but those that are `kept`."""

    first_id: str = ""
    since: float = math.inf  # that prompt's time, in case it is not stored
    kept: list[str] | None = None  # ids of prompts, from a host that deletes the others
    reaches_parent: bool = False  # True where the host goes on in a copy of the session


class Parent(Struct, frozen=True, omit_defaults=True):
    session: str
    until: float  # the fork shares its messages up to this time
    has_transcript: bool = False  # in the same folder, so that it can be imported later


class Todo(Struct, omit_defaults=True):
    """An item with an `id` updates that item. Items without one are the whole list."""

    text: str = ""
    status: Literal["pending", "in_progress", "completed", "deleted"] = "pending"
    id: str = ""


class Event(Struct, kw_only=True, omit_defaults=True):
    kind: Kind
    host: str
    session: str  # the host's own id
    folder: str  # where the session was started
    # From a transcript, for when its folder is gone or was never named.
    remote_url: str = ""
    folder_sha256: str = ""
    cwd: str = ""  # the agent's current folder, where a hook names it
    time: float
    # The same on every delivery or reading of this event. A tool call has the host's call id,
    # which its hook and its transcript share; other events have the delivery's or the record's id.
    id: str
    text: str = ""
    tool: ToolCall | None = None
    todos: list[Todo] | None = None
    question: Question | None = None  # the agent's, which this PROMPT answers
    from_guest: bool = False  # a PROMPT by someone other than the user, in a shared chat
    rewind: Rewind | None = None
    parent: Parent | None = None  # on what a fork took over, rather than did itself
    source: Literal["startup", "resume", "fork", "clear", "compact", ""] = ""  # of a START
    subagent: str = ""  # its id, on the events of a subagent
    compartment: str = ""  # keeps apart a host's separate agents that share a folder
    transcript: str = ""  # where the host writes this session
    accepts_context: bool = False  # whether a reply to this event reaches the model
    context_lasts: bool = True  # False where injected text is gone after one turn
    prompts_last: bool = False  # True where a compaction keeps the user's prompts
    # Of each group, the host loads the first file that exists.
    instruction_files: tuple[tuple[str, ...], ...] = ()
    attaches_mentions: bool = False  # True where the host gives the agent a prompt's `@path` files

    def __post_init__(self) -> None:
        self.folder, self.cwd = _usable(self.folder), _usable(self.cwd)
        self.transcript = _usable(self.transcript)


class Reply(Struct):
    context: str = ""  # for the model; to COMPACTING, for the host's summariser
    notice: str = ""  # one line for the user


class Batch(Struct):
    """Events read from a transcript, and where to go on from."""

    events: list[Event]
    cursor: str  # opaque to all but the transcript's reader
    bytes_read: int
    unknown_records: int = 0
    broken_records: int = 0


def _usable(path: str) -> str:
    """No file has a NUL in its name, and every system call would raise on one."""
    return path.replace("\0", "\ufffd")
