"""Who is asking: a folder and an environment, and the settings that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from foreword.core import workspace
from foreword.core.workspace import Workspace
from foreword.settings import load
from foreword.settings.folders import real_path
from foreword.settings.schema import DaemonSettings, Settings
from foreword.text.redaction import redact


@dataclass(frozen=True, eq=False)
class Request:
    """One hook or command. Its environment is never stored: two terminals may differ."""

    home: Path  # the data folder
    folder: Path
    env: Mapping[str, str] = field(repr=False)
    compartment: str
    user_home: Path
    workspace: Workspace
    settings: Settings
    daemon_settings: DaemonSettings
    settings_problems: tuple[str, ...]
    settings_stop_recording: bool  # a mistake in them might otherwise expose something private
    settings_stop_learning: bool  # or send it to a model that the user did not mean
    is_from_user: bool  # False for the daemon's own work, whose environment is nobody's
    project_id: int | None = None  # chosen by the user, in place of the folder's own project

    @classmethod
    def of(
        cls,
        home: Path,
        folder: Path,
        env: Mapping[str, str],
        compartment: str = "",
        *,
        remote: str | None = None,
        checkouts: tuple[Path, ...] = (),
        is_from_user: bool = True,
    ) -> "Request":
        """A deleted folder cannot tell its `remote`, or the `checkouts` whose settings it had."""
        user_home = Path(env.get("HOME") or Path.home())
        if remote:
            here = Workspace(Path(real_path(folder)), remote=remote)
        else:
            here = workspace.locate(folder, user_home)
        loaded = load.load(home, user_home, _place(folder, here, checkouts), env)
        return cls(home, folder, env, compartment, user_home, here, *loaded, is_from_user)

    def at(
        self,
        folder: Path,
        compartment: str = "",
        remote: str | None = None,
        checkouts: tuple[Path, ...] = (),
    ) -> "Request":
        """The same caller, about another folder."""
        return Request.of(
            self.home,
            folder,
            self.env,
            compartment,
            remote=remote,
            checkouts=checkouts,
            is_from_user=self.is_from_user,
        )

    def fault_area(self, area: str) -> str:
        """Names a fault of this work tree, which another's success does not clear."""
        return f"{area} in {self.workspace.root}"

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
