"""The folders that are known to hold work, and requests about those that have been deleted."""

import os
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from foreword.core import workspace
from foreword.core.request import Request
from foreword.core.workspace import Workspace
from foreword.settings import load
from foreword.settings.folders import real_path
from foreword.storage.database import Database
from foreword.storage.tables.history import project_marks, projects, sessions

# An entry of `projects` may be a parent of repositories, of which nothing was ever stored.
SCAN_DEPTH = 3
SCAN_FOLDERS = 5000


class Checkouts:
    """It looks at the store and the disk once, when first needed, so keep it for one job."""

    def __init__(self, database: Database, request: Request) -> None:
        self._database = database
        self._request = request

    @cached_property
    def folders(self) -> list[Path]:
        """From the store, the settings' `projects`, the caller's folder, and their worktrees."""

        return list(dict.fromkeys([*self._named, *self._linked]))

    def request_at(self, folder: Path, compartment: str = "", remote_url: str = "") -> Request:
        """Like `Request.at`, but a deleted worktree keeps its repository's project and settings."""
        request = self._request
        there = request.at(folder, compartment)
        if folder.is_dir() and (there.workspace.git_folder or not remote_url):
            return there
        if remote_url and "\0" not in remote_url:
            remote = workspace.normalise_remote(remote_url, str(folder))
            same = [
                place
                for place in self._repositories
                if remote in (*place.remotes, str(place.main), str(place.git_folder))
            ]
            mains = tuple(dict.fromkeys(place.main for place in same if place.main))
            return request.at(folder, compartment, remote, mains)
        real = Path(real_path(folder))
        if owner := next(filter(None, map(self._linked.get, (real, *real.parents))), None):
            main = owner.main or owner.root
            remote = owner.remote or str(main)
            return request.at(folder, compartment, remote, (main,))
        return there

    @cached_property
    def _named(self) -> list[Path]:
        request = self._request
        with self._database.read() as connection:
            query = select(sessions.c.folder).union(
                select(projects.c.folder), select(project_marks.c.mark)
            )
            stored = [Path(name) for name in connection.scalars(query) if name.startswith("/")]
        entries = load.project_folders(request.home, request.user_home, request.env)
        below = [folder for entry in entries for folder in _folders_below(entry)]
        return [request.folder, request.workspace.root, *entries, *stored, *below]

    @cached_property
    def _repositories(self) -> list[Workspace]:
        places = (workspace.locate(folder, self._request.user_home) for folder in self._named)
        return [place for place in dict.fromkeys(places) if place.git_folder]

    @cached_property
    def _linked(self) -> dict[Path, Workspace]:
        return {
            root: place
            for place in self._repositories
            if place.git_folder
            for root in workspace.linked_work_trees(place.git_folder)
        }


def request_for_stored(request: Request, folder: str, project_folder: str) -> Request:
    """For a stored session: once its folder is gone, its project's settings still hold."""
    is_gone = project_folder and not os.path.isdir(folder)
    checkouts = (Path(project_folder),) if is_gone else ()
    return request.at(Path("/", folder), checkouts=checkouts)


def _folders_below(top: Path) -> list[Path]:
    found: list[Path] = []
    level = [top]
    for _ in range(SCAN_DEPTH):
        parents, level = level, []
        for parent in parents:
            with suppress(OSError), os.scandir(parent) as scan:
                inside = (Path(e.path) for e in scan if e.name[0] != "." and e.is_dir())
                level += islice(inside, max(0, SCAN_FOLDERS - len(found) - len(level)))
        found += level
    return found
