"""The entries of `projects` in the user's file: settings for a folder and all below it."""

from pathlib import Path
from typing import Any, NamedTuple

from foreword.settings import repository
from foreword.settings.folders import contains, expand, is_plain, real_path
from foreword.settings.schema import Settings
from foreword.settings.values import Problems, apply

NOT_A_FOLDER = (
    "which matches nothing; write a folder's path, without wildcards or variables other than $HOME"
)


class Entry(NamedTuple):
    folder: Path
    values: dict[str, Any]
    origin: str  # for messages


def parse(projects: object, user_home: Path, origin: str, problems: Problems) -> list[Entry]:
    """The outermost first."""
    if not isinstance(projects, dict):
        if projects is not None:
            problems.stop_recording(f"{origin}projects must map folders to objects")
        return []
    found = []
    for name, values in projects.items():
        if not is_plain(name, user_home):
            problems.append(f"{origin}projects names {name}, {NOT_A_FOLDER}")
        elif not isinstance(values, dict):
            problems.stop_recording(f"{origin}projects.{name} must be an object")
        else:
            folder = Path(real_path(expand(name, user_home)))
            found.append(Entry(folder, values, f"{origin}projects.{name}"))
    return sorted(found, key=lambda entry: len(entry.folder.parts))


def apply_at(
    settings: Settings, entries: list[Entry], folders: list[Path], problems: Problems
) -> Settings:
    """The folders are of one repository. Where their own entries disagree, off wins."""
    chains = [[entry for entry in entries if contains(entry.folder, f)] for f in folders]
    common = [entry for entry in chains[0] if all(entry in chain for chain in chains)]
    # A chain that is only the start of another has been overruled by that one's nearer entries.
    own = [
        [entry for entry in chain if entry not in common]
        for chain in chains
        if not any(other != chain and other[: len(chain)] == chain for other in chains)
    ]
    for chain in (common, *own):
        settings = _apply_all(settings, chain, problems)
    for chain in own[:-1]:
        settings = repository.stricter(settings, _apply_all(settings, chain, problems))
    return settings


def _apply_all(settings: Settings, entries: list[Entry], problems: Problems) -> Settings:
    for entry in entries:
        settings = apply(settings, entry.values, f"{entry.origin}.", problems)
    return settings
