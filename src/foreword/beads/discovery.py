"""Which Beads workspace a request belongs to. This costs a few stats, and never runs `bd`."""

import os
from pathlib import Path

from foreword.core.request import Request

FOLDER_NAME = ".beads"


def find(request: Request) -> Path | None:
    """As `bd` looks: `BEADS_DIR`, upward to the top of the work tree, then the main checkout."""
    if not request.settings.beads.enabled:
        return None
    if named := request.env.get("BEADS_DIR"):
        candidates = [os.path.join(request.folder, named)]
    else:
        candidates = [f"{folder}/{FOLDER_NAME}" for folder in _folders(request)]
    return next((Path(os.path.realpath(path)) for path in candidates if os.path.isdir(path)), None)


def _folders(request: Request) -> list[str]:
    root, git_folder = str(request.workspace.root), request.workspace.git_folder
    folders = [os.path.realpath(request.folder)]
    while len(folders[-1]) > len(root):
        folders.append(os.path.dirname(folders[-1]))
    if git_folder and git_folder.name == ".git":
        folders.append(os.path.dirname(git_folder))
    # `~/.beads` holds bd's own settings.
    return [folder for folder in dict.fromkeys(folders) if folder != str(request.user_home)]
