"""Teams' real sessions, as the events that Foreword makes of their transcripts."""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.ranking import sets
from foreword import hosts
from foreword.context.agent import ONE_READ
from foreword.core.events import Event, Kind, ToolCall

BRANCH = "entire/checkpoints/v1"
FIRST_TEAM = "entireio/cli"
MAX_SESSIONS = 90  # of a team, so that none outweighs the others
_PATH = re.compile(r"[\w@.()\[\]/+-]{3,300}")


class Recording(NamedTuple):
    transcript: str  # a path on `BRANCH`
    revision: str


@dataclass
class Turn:
    events: list[Event]  # the prompt, and what followed
    opened: dict[str, None] = field(default_factory=dict)  # the files that it read or edited
    used: set[str] = field(default_factory=set)  # those, and any that its calls name

    def reads(self, root: str) -> dict[str, set[int]]:
        """The numbers of the lines that the agent read, by file."""
        lines: dict[str, set[int]] = {}
        for use in (use for event in self.events if event.tool for use in event.tool.files):
            if not use.edited:
                first, last = use.lines or ONE_READ
                own = lines.setdefault(use.path.removeprefix(f"{root}/"), set())
                own.update(range(first, min(last, first + ONE_READ[1]) + 1))
        return lines


def by_team(data: Path) -> dict[str, list[Recording]]:
    teams: dict[str, list[Recording]] = {}
    for row in sets.table(data / "team-sessions.tsv") + sets.table(data / "real-sessions.tsv"):
        recording = Recording(row["transcript"], row["revision"])
        teams.setdefault(row.get("repository", FIRST_TEAM), []).append(recording)
    return {team: recordings[-MAX_SESSIONS:] for team, recordings in teams.items()}


def read(transcript: bytes) -> tuple[str, list[Turn]]:
    """The folder that the session ran in, and its turns."""
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        file.write(transcript)
        file.flush()
        batches = hosts.get("claude-code").read(Path(file.name))
        events = [event for batch in batches for event in batch.events if not event.subagent]
    root = min((event.folder for event in events if event.folder), key=len, default="")
    turns: list[Turn] = []
    for event in events:
        if event.kind is Kind.PROMPT and not event.question:
            turns.append(Turn([event]))
        elif event.kind is Kind.PLAN and event.text and not turns:
            turns.append(Turn([replace(event, accepts_context=True)]))
        elif turns and (call := event.tool):
            _note(turns[-1], call, f"{root}/")
            turns[-1].events.append(
                replace(event, tool=ToolCall("", "", "", call.failed, call.files))
            )
        elif turns and event.kind in (Kind.ANSWER, Kind.COMPACTED):
            turns[-1].events.append(event)
    return root, turns


def _note(turn: Turn, call: ToolCall, prefix: str) -> None:
    """A subagent's own calls are not in the transcript, so its report stands for them."""
    opened = [use.path.removeprefix(prefix) for use in call.files if use.path.startswith(prefix)]
    text = call.input.replace("\\n", " ") + (call.output if call.name in ("Task", "Agent") else "")
    named = (
        path.removeprefix(prefix).removeprefix("./").rstrip(".)") for path in _PATH.findall(text)
    )
    turn.opened |= dict.fromkeys(opened)
    turn.used |= {*opened, *(path for path in named if "." in path or "/" in path)}
