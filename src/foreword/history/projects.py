"""Which project a request is about. Every read of history or memories takes its scope from here."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    ScalarSelect,
    delete,
    func,
    insert,
    select,
    update,
)

from foreword.core import workspace
from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.core.workspace import Workspace
from foreword.storage.database import Database
from foreword.storage.engines import WAIT_SECONDS
from foreword.storage.tables.history import project_marks, projects
from foreword.text.cutting import valid

MAX_CACHED = 1000
MAX_CLONE_DEPTH = 4
_CHECKOUT = "checkout "
_HEAD = func.coalesce(projects.c.joined_to, projects.c.id)
_SET_MARK = insert(project_marks).prefix_with("OR REPLACE")


class Project(NamedTuple):
    id: int  # for new rows
    name: str
    key: str  # the same on every machine, where the repository has a remote
    scope: tuple[int, ...]  # for reads: this id, and those of the projects joined to it


class _Marks(NamedTuple):
    """What a workspace can be recognised by, strongest first."""

    remote: str | None
    checkout: str | None
    folders: list[str]
    home: str  # the main work tree
    name: str


class _Known:
    def __init__(self, runtime: Runtime) -> None:
        self.projects: dict[tuple[Workspace, str], Project] = {}


def of(request: Request, wait: float = WAIT_SECONDS) -> Project:
    """The request's project, which is registered if it is new. For writers."""
    known = request.runtime.get(_Known).projects
    if project := known.get((request.workspace, request.compartment)):
        return project
    marks = _marks(request)
    with request.runtime.get(Database).write(wait) as connection:
        project = get(connection, _register(connection, marks))
    if len(known) > MAX_CACHED or len(project.scope) > 1:
        known.clear()
    known[request.workspace, request.compartment] = project
    return project


def find(request: Request) -> Project | None:
    """Like `of`, but it writes nothing: None where nothing was ever stored."""
    if project := request.runtime.get(_Known).projects.get(
        (request.workspace, request.compartment)
    ):
        return project
    marks = _marks(request)
    with request.runtime.get(Database).read() as connection:
        found = [get(connection, row.id) for row in _matches(connection, marks)]
    ids = tuple(dict.fromkeys(id for project in found for id in project.scope))
    return found[0]._replace(scope=ids) if found else None


def scope(request: Request) -> tuple[int, ...]:
    """The project ids whose rows this request may read."""
    return project.scope if (project := find(request)) else ()


def get(connection: Connection, id: int) -> Project:
    head = select(_HEAD).where(projects.c.id == id).scalar_subquery().correlate(None)
    rows = connection.execute(select(projects).where(head == _HEAD)).all()
    first = next(row for row in rows if row.joined_to is None)
    return Project(first.id, first.name, first.key, tuple(row.id for row in rows))


def name_of(id: ColumnElement[int]) -> ScalarSelect[str]:
    """For use in a query: the name of the project that `id` is, or is joined to."""
    head = projects.alias()
    query = select(head.c.name).join_from(projects, head, head.c.id == _HEAD)
    return query.where(projects.c.id == id).scalar_subquery()


def by_key(connection: Connection, key: str, name: str = "") -> int:
    """The project that another machine calls `key`, which is registered if it is new."""
    if row := _marked(connection, key):
        return get(connection, row.id).id
    has_remote = not key.startswith("/")
    id = _add(connection, name or os.path.basename(key), key, has_remote, "")
    connection.execute(_SET_MARK, {"mark": key, "project_id": id})
    return id


def join(connection: Connection, id: int, into: int) -> None:
    joining, head = get(connection, id), get(connection, into)
    if joining.id != head.id:
        members = projects.c.id.in_(joining.scope)
        connection.execute(update(projects).where(members).values(joined_to=head.id))


def clear_cache(runtime: Runtime) -> None:
    runtime.get(_Known).projects.clear()


def _marks(request: Request) -> _Marks:
    place = _origin(request.workspace, request.user_home)
    home = place.root
    if place.git_folder:
        home = place.git_folder.parent if place.git_folder.name == ".git" else place.git_folder

    def mark(text: object) -> str:
        return valid(f"{text}#{request.compartment}" if request.compartment else str(text))

    checkout = _checkout(place.git_folder) if place.git_folder else None
    return _Marks(
        remote=mark(place.remote) if place.remote else None,
        checkout=mark(checkout) if checkout else None,
        folders=list(dict.fromkeys([mark(home), mark(request.workspace.root)])),
        home=valid(str(home)),
        name=mark(os.path.basename(place.remote or home).removesuffix(".git") or "/"),
    )


def _origin(place: Workspace, user_home: Path) -> Workspace:
    """A clone of a checkout on this machine is that checkout's repository."""
    for _ in range(MAX_CLONE_DEPTH):
        source = (place.remote or "").removesuffix("/.git")
        if not (source.startswith("/") and os.path.lexists(f"{source}/.git")):
            break
        place = workspace.locate(Path(source), user_home)
    return place


def _checkout(git_folder: Path) -> str | None:
    """Outlives a rename. Inodes are reused, so it includes a file that git writes only once."""
    try:
        status = (git_folder / "description").stat()
    except OSError:
        return None
    return f"{_CHECKOUT}{status.st_ino} {status.st_mtime_ns}"


def _marked(connection: Connection, mark: str | None) -> Row[Any] | None:
    query = select(projects).join(project_marks).where(project_marks.c.mark == mark)
    return connection.execute(query).first() if mark else None


def _matches(connection: Connection, marks: _Marks) -> list[Row[Any]]:
    """The project of the remote, then the one that this checkout had before it had the remote."""
    remote = _marked(connection, marks.remote)
    local = _marked(connection, marks.checkout)
    if local is None:
        by_folder = filter(None, (_marked(connection, folder) for folder in marks.folders))
        local = next((row for row in by_folder if _may_inherit(row, marks)), None)
    if remote and local and local.has_remote:
        return [remote]
    return [row for row in (remote, local) if row]


def _may_inherit(row: Row[Any], marks: _Marks) -> bool:
    """A folder's history goes to the repository now in it, unless it is another repository's."""
    if not (marks.checkout or marks.remote):
        return True
    has_moved = row.folder != marks.home and os.path.exists(row.folder)
    return not (row.has_remote or has_moved)


def _register(connection: Connection, marks: _Marks) -> int:
    rows = _matches(connection, marks)
    if not rows:
        key = marks.remote or marks.folders[0]
        id = _add(connection, marks.name, key, bool(marks.remote), marks.home)
    else:
        id = rows[0].id
        join(connection, rows[-1].id, id)
        if marks.remote and not _marked(connection, marks.remote):
            _take_remote(connection, rows[0], marks.remote)
        if marks.checkout:
            connection.execute(update(projects).filter_by(id=id).values(folder=marks.home))
    every = filter(None, (marks.remote, marks.checkout, *marks.folders))
    connection.execute(_SET_MARK, [{"mark": mark, "project_id": id} for mark in every])
    return id


def _take_remote(connection: Connection, row: Row[Any], remote: str) -> None:
    checkouts = select(func.count()).where(
        project_marks.c.project_id == row.id, project_marks.c.mark.startswith(_CHECKOUT)
    )
    # The old remote may be a template, whose next clone will become some other project.
    if row.has_remote and connection.scalar(checkouts) == 1:
        connection.execute(delete(project_marks).filter_by(mark=row.key))
    changes = {"key": _unused(connection, remote), "has_remote": True}
    connection.execute(update(projects).filter_by(id=row.id).values(changes))


def _add(connection: Connection, name: str, key: str, has_remote: bool, folder: str) -> int:
    row = {"name": name, "key": _unused(connection, key), "has_remote": has_remote}
    added = connection.execute(insert(projects), row | {"folder": folder})
    return added.lastrowid


def _unused(connection: Connection, key: str) -> str:
    """A folder may have held another repository, which keeps the plain key."""
    is_taken = connection.scalar(select(projects.c.id).filter_by(key=key))
    return f"{key}~{os.urandom(3).hex()}" if is_taken else key
