"""Who is asking: a folder and an environment, and the settings that follow from them."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

from foreword.core import workspace
from foreword.core.runtime import Runtime
from foreword.core.workspace import Workspace
from foreword.settings import load
from foreword.settings.folders import expand, real_path
from foreword.text.redaction import redact


class Request:
    """One hook or command. Its environment is never stored: two terminals may differ."""

    def __init__(
        self,
        runtime: Runtime,
        folder: Path,
        env: Mapping[str, str],
        compartment: str = "",
        remote: str | None = None,
        checkouts: tuple[Path, ...] = (),
    ) -> None:
        """A deleted folder cannot tell its `remote`, or the `checkouts` whose settings it had."""
        self.runtime = runtime
        self.folder = folder
        self.env = env
        self.compartment = compartment
        self.user_home = Path(env.get("HOME") or Path.home())
        self.workspace = workspace.locate(folder, self.user_home)
        if remote:
            self.workspace = Workspace(Path(real_path(folder)), remote=remote)
        place = _place(folder, self.workspace, checkouts)
        loaded = load.load(runtime.home, self.user_home, place, env)
        self.settings = loaded.settings
        self.settings_problems = loaded.problems

    def at(self, folder: Path, compartment: str = "") -> "Request":
        """The same caller, about another folder."""
        return Request(self.runtime, folder, self.env, compartment)

    def fault_area(self, area: str) -> str:
        """Names a fault of this work tree, which another's success does not clear."""
        return f"{area} in {self.workspace.root}"

    def guard(self, area: str) -> AbstractContextManager[None]:
        return self.runtime.log.guard(self.fault_area(area))

    def debug(self, stage: str, **data: object) -> None:
        """One line in the debug log, when that is on. Cut text only after `redact`."""
        if self.settings.debug:
            custom = self.settings.debug_log_path
            path = Path(expand(custom, self.user_home)) if custom else None
            clean = {k: self.redact(v) if isinstance(v, str) else v for k, v in data.items()}
            self.runtime.log.write(stage, path, hook="foreword", data=clean)

    def redact(self, text: str) -> str:
        return redact(text, self.settings.redact_patterns)


@lru_cache(maxsize=256)
def _place(folder: Path, here: Workspace, checkouts: tuple[Path, ...]) -> load.Place:
    """A worktree or a submodule has the settings of its repository, wherever it lies."""
    real = Path(real_path(folder))
    if not real.is_relative_to(here.root):
        real = here.root
    related = list(checkouts)
    if here.main and here.git_folder and here.git_folder != here.root / ".git":
        related += [here.main / real.relative_to(here.root), here.git_folder]
    return load.Place(here.root, real, tuple(related))
