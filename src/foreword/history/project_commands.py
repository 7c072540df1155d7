"""Naming projects, and joining those that are one piece of work."""

import os
from pathlib import Path
from typing import TypedDict

from sqlalchemy import func, or_, select, update

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects, times
from foreword.history.projects import Project, Projects
from foreword.storage.tables import history as tables

MAX_NAME_CHARS = 100
_PROJECTS = tables.projects.c


class Listed(TypedDict):
    name: str
    key: str
    folder: str
    sessions: int
    last: str | None
    current: bool


class Listing(TypedDict):
    projects: list[Listed]
    here: str  # the name of the caller's project, even if nothing is stored of it yet


class ProjectCommands:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects

    def listing(self, request: Request) -> Listing:
        here = self._projects.scope(request)
        activity = select(func.count(), func.max(tables.sessions.c.last_at))
        found: list[Listed] = []
        with self._projects.database.read() as connection:
            for row in connection.execute(select(tables.projects).filter_by(joined_to=None)).all():
                scope = projects.get(connection, row.id).scope
                in_scope = tables.sessions.c.project_id.in_(scope)
                count, last_at = connection.execute(activity.where(in_scope)).one()
                found.append(
                    {
                        "name": row.name,
                        "key": row.key,
                        "folder": row.folder,
                        "sessions": count,
                        "last": times.iso(last_at) if last_at else None,
                        "current": row.id in here,
                    }
                )
        found.sort(key=lambda project: project["last"] or "", reverse=True)
        return {"projects": found, "here": self._projects.name(request)}

    def rename(self, request: Request, name: str) -> str:
        name = " ".join(name.split())
        if not 0 < len(name) <= MAX_NAME_CHARS:
            raise ForewordError(f"a project's name must have 1 to {MAX_NAME_CHARS} characters")
        project = self._projects.of(request)
        with self._projects.database.write() as connection:
            connection.execute(update(tables.projects).filter_by(id=project.id).values(name=name))
        self._projects.clear_cache()
        return name

    def join(self, request: Request, other: str) -> str:
        """`other` and this project then share history and memories, under this one's name."""
        project, joining = self._projects.of(request), self._meant_by(request, other)
        if joining.id == project.id:
            raise ForewordError(f"{other} is this project already; name another")
        with self._projects.database.write() as connection:
            projects.join(connection, joining.id, project.id)
        self._projects.clear_cache()
        return project.name

    def _meant_by(self, request: Request, text: str) -> Project:
        own = self._projects.scope(request)
        is_meant = or_(_PROJECTS.key == text, _PROJECTS.name == text, _PROJECTS.folder == text)
        with self._projects.database.read() as connection:
            ids = connection.scalars(select(_PROJECTS.id).where(is_meant)).all()
            found = {projects.get(connection, id) for id in ids}
        others = [project for project in found if project.id not in own]
        if len(others) > 1:
            keys = " or ".join(sorted(project.key for project in others))
            raise ForewordError(f"several projects are called {text}; give {keys} instead")
        if found:
            return (others or list(found))[0]
        if os.path.isdir(folder := request.folder / text):
            return self._projects.of(request.at(Path(folder)))
        raise ForewordError(f"there is no project or folder {text}; see `foreword project list`")
