"""Who is asking: a folder and an environment, and the settings that follow from them."""

from collections.abc import Mapping
from pathlib import Path

from foreword.core import workspace
from foreword.core.runtime import Runtime
from foreword.settings import load
from foreword.text.redaction import redact


class Request:
    """One hook or command. Its environment is never stored: two terminals may differ."""

    def __init__(
        self, runtime: Runtime, folder: Path, env: Mapping[str, str], compartment: str = ""
    ) -> None:
        self.runtime = runtime
        self.folder = folder
        self.env = env
        self.compartment = compartment
        self.user_home = Path(env.get("HOME") or Path.home())
        self.workspace = workspace.locate(folder, self.user_home)
        loaded = load.load(runtime.home, self.user_home, self.workspace.root, env)
        self.settings = loaded.settings
        self.settings_problems = loaded.problems

    def at(self, folder: Path, compartment: str = "") -> "Request":
        """The same caller, about another folder."""
        return Request(self.runtime, folder, self.env, compartment)

    def debug(self, stage: str, **data: object) -> None:
        """One line in the debug log, when that is on. Cut text only after `redact`."""
        if self.settings.debug:
            custom = self.settings.debug_log_path
            path = Path(load.expand(custom, self.user_home)) if custom else None
            clean = {k: self.redact(v) if isinstance(v, str) else v for k, v in data.items()}
            self.runtime.log.write(stage, path, hook="foreword", data=clean)

    def redact(self, text: str) -> str:
        return redact(text, self.settings.redact_patterns)
