"""Starting a host's CLI, and naming its failures."""

import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from foreword.core import processes
from foreword.core.language_model import (
    ANSWER_SECONDS,
    Answer,
    BadBatch,
    Prompt,
    Unavailable,
    brief,
)
from foreword.errors import ForewordError

# These would tie the run to the session whose hook brought the environment.
_SESSION_VARIABLES = re.compile(
    r"CLAUDECODE|CLAUDE_(PROJECT_DIR|ENV_FILE|CODE_(SESSION_ID|ENTRYPOINT|SSE_PORT))|CODEX_THREAD_ID"
)
_ABOUT_THE_TEXT = re.compile(r"too long|context (window|length)|usage polic", re.IGNORECASE)


@dataclass(frozen=True)
class Cli(ABC):
    title: ClassVar[str]
    program: ClassVar[str]
    default_env: ClassVar[dict[str, str]] = {}

    model: str  # empty for the one that the user has chosen in the host
    env: Mapping[str, str] = field(repr=False, compare=False)

    @property
    def recipient(self) -> str:
        return f"{self.model or 'your model'} in {self.title}"

    def locate(self) -> str:
        if path := shutil.which(self.program, path=self.env.get("PATH", "")):
            return path
        cause = f"`{self.program}` is not on the PATH; install {self.title}, or name another host"
        raise Unavailable(cause, was_sent=False)

    def ask(self, prompt: Prompt) -> Answer:
        """In an empty folder, where no project's settings or instructions apply."""
        with TemporaryDirectory(prefix="foreword-") as folder:
            return self._ask(prompt, Path(folder))

    @abstractmethod
    def _ask(self, prompt: Prompt, folder: Path) -> Answer: ...

    def _run(self, arguments: list[str], folder: Path, text: str = "") -> processes.Finished:
        env = self.default_env | dict(self.env)
        env = {name: env[name] for name in env if not _SESSION_VARIABLES.fullmatch(name)}
        # An administrator's hooks cannot be turned off, and ours may be among them.
        env |= {"FOREWORD_DISABLED": "1", "PWD": str(folder)}
        command = [self.locate(), *arguments]
        try:
            return processes.run(command, env, ANSWER_SECONDS, text.encode(), folder)
        except TimeoutError:
            raise Unavailable(f"{self.title} did not answer in {ANSWER_SECONDS} seconds") from None

    def _failure(self, done: processes.Finished, cause: str = "") -> ForewordError:
        errors = done.stderr.decode(errors="replace").strip().splitlines()
        cause = cause or next((e for e in errors if e.lower().startswith("error")), "")
        cause = cause or (errors[-1] if errors else "it gave no answer")
        message = f"{self.title} failed ({brief(cause)})"
        if _ABOUT_THE_TEXT.search(cause):
            return BadBatch(message)
        return Unavailable(
            f"{message}; check that `{self.program}` is signed in and has quota left"
        )
