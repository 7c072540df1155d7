"""What a host needs from Foreword, as data: its settings files, and files of our own."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foreword.core.health import Check
from foreword.hosts.common.fields import Json
from foreword.install import config_files, launcher
from foreword.install.config_files import Syntax
from foreword.install.entries import MCP_ARGUMENTS, Entry, find

NAME = "foreword"
# Above the longest deadline that the settings allow, so that a host never has to kill the hook.
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Target:
    """Where to install: for the user, or for one project."""

    env: Mapping[str, str]
    data_folder: Path
    root: Path  # of the current project
    is_project: bool = False

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.env.get("PATH", ""))

    @property
    def mcp_env(self) -> dict[str, str]:
        """Most hosts start a server with little more than HOME and PATH."""
        return {"FOREWORD_HOME": str(self.data_folder)}

    @property
    def mcp_server(self) -> Json:
        return {"command": launcher.python(), "args": MCP_ARGUMENTS, "env": self.mcp_env}


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    syntax: Syntax
    entries: list[Entry] = field(default_factory=list)  # with none, it is only searched for peers
    takes_bom: bool = True  # whether its host can read it with a byte order mark

    def read(self) -> tuple[bytes | None, Json]:
        content = config_files.read(self.path)
        return content, config_files.parse(self.path, content, self.syntax)

    def get(self, *keys: str) -> Any:
        return find(self.read()[1], *keys)


@dataclass(frozen=True)
class Setup:
    title: str
    program: str
    folder: Path  # the host's own; that it exists shows that the host is in use
    files: list[SettingsFile]
    # A prompt hook's payload, given the prompt and the folder.
    sample: Callable[[str, str], Json]
    own_files: dict[Path, str] = field(default_factory=dict)
    peer_folders: list[Path] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # what the user has to do or know
    after_removal: str = ""  # what to know once hooks have been taken out
    blockers: Callable[[], list[Check]] = list  # what keeps installed hooks from running
    merges_hooks: bool = False  # whether a hook of both the user and the project runs only once
    major_versions: tuple[int, ...] = ()  # those whose hooks we know; with none, any will do
    oldest_version: tuple[int, ...] = ()  # before which our entries would spoil its settings


def prompt_payload(event: str) -> Callable[[str, str], Json]:
    return lambda prompt, folder: {"hook_event_name": event, "prompt": prompt, "cwd": folder}
