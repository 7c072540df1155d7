"""Which project a request is about. Every read of history or memories takes its scope from here."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs
from sqlalchemy import ColumnElement, Connection, ScalarSelect, delete, func, insert, select, update

from foreword.core.request import Request
from foreword.core.workspace import Workspace
from foreword.errors import ForewordError
from foreword.history import recognition
from foreword.history.recognition import Identity, Match
from foreword.settings.schema import Remote
from foreword.storage.database import Database
from foreword.storage.engines import WAIT_SECONDS
from foreword.storage.tables.history import project_marks, projects

_HEAD = func.coalesce(projects.c.joined_to, projects.c.id)


class Project(NamedTuple):
    id: int  # for new rows
    name: str
    key: str  # the same on every machine, where the repository has a remote
    scope: tuple[int, ...]  # for reads: this id, and those of the projects joined to it


class Projects:
    def __init__(self, database: Database) -> None:
        self.database = database
        # A few bytes for each checkout that this process has seen.
        self._known: dict[tuple[Workspace, str], Project] = {}

    def of(self, request: Request, wait: float = WAIT_SECONDS) -> Project:
        """The request's project, which is registered if it is new. For writers."""
        known = self._known
        if project := self._settled(request):
            return project
        identity = identify(request)
        with self.database.write(wait) as connection:
            match = recognition.match(connection, identity)
            project = get(connection, _register(connection, identity, match))
        if len(project.scope) > 1 or match.left or match.takes_remote:
            known.clear()
        known[request.workspace, request.compartment] = project
        return project

    def find(self, request: Request) -> Project | None:
        """Like `of`, but it writes nothing: None where nothing was ever stored."""
        if project := self._settled(request):
            return project
        identity = identify(request)
        with self.database.read() as connection:
            found = [
                get(connection, row.id) for row in recognition.match(connection, identity).rows
            ]
        ids = tuple(dict.fromkeys(id for project in found for id in project.scope))
        return found[0]._replace(scope=ids) if found else None

    def scope(self, request: Request) -> tuple[int, ...]:
        """The project ids whose rows this request may read."""
        return project.scope if (project := self.find(request)) else ()

    def name(self, request: Request) -> str:
        """What the project is called, or will be once something of it is stored."""
        return (self.find(request) or identify(request)).name

    def request_about(self, request: Request, key: str) -> Request:
        """The same caller in the project with this key, and under that project's settings."""
        with self.database.read() as connection:
            row = connection.execute(select(projects).filter_by(key=key)).first()
        if row is None:
            raise ForewordError(f"there is no project {key}; choose another")
        if row.id in self.scope(request):  # another checkout of it may have laxer settings
            return request
        there = request.at(Path(row.folder or request.home / "no folder"))
        if not there.folder.is_dir():  # its `.foreword.json` may have forbidden sending
            there = replace(there, settings=structs.replace(there.settings, remote=Remote()))
        return replace(there, project_id=row.id)

    def clear_cache(self) -> None:
        self._known.clear()

    def _settled(self, request: Request) -> Project | None:
        """The project, if it need not be recognised from the request's folder."""
        if request.project_id is None:
            return self._known.get((request.workspace, request.compartment))
        with self.database.read() as connection:
            return get(connection, request.project_id)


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
    if row := recognition.find(connection, key):
        return get(connection, row.id).id
    has_remote = not key.startswith("/")
    id = _add(connection, name or os.path.basename(key), key, has_remote, "")
    recognition.assign(connection, [key], id)
    return id


def join(connection: Connection, id: int, into: int) -> None:
    joining, head = get(connection, id), get(connection, into)
    if joining.id != head.id:
        members = projects.c.id.in_(joining.scope)
        connection.execute(update(projects).where(members).values(joined_to=head.id))


def identify(request: Request) -> Identity:
    return recognition.identify(request.workspace, request.user_home, request.compartment)


def add_for(connection: Connection, identity: Identity) -> int:
    """A new project, with no aliases yet."""
    key = identity.remote or identity.folders[0]
    return _add(connection, identity.name, key, bool(identity.remote), identity.main)


def _register(connection: Connection, identity: Identity, match: Match) -> int:
    if match.is_apart:
        return int(match.rows[0].id)
    former = recognition.find(connection, identity.remote)
    if former and former not in match.rows and former.key == identity.remote:
        # Its checkout has gone on to another remote, so it gives up the key.
        set_key(connection, former.id, former.key, has_remote=True)
    id = match.rows[0].id if match.rows else add_for(connection, identity)
    for row in match.rows[1:]:
        join(connection, row.id, id)
    if match.takes_remote:
        # The old remote may be a template, whose next clone will become some other project.
        connection.execute(delete(project_marks).filter_by(mark=match.rows[0].key, project_id=id))
        set_key(connection, id, identity.remote or identity.folders[0], bool(identity.remote))
    if match.left:
        recognition.assign(connection, [recognition.departure(match.left, identity)], id)
    if identity.checkout:
        connection.execute(update(projects).filter_by(id=id).values(folder=identity.main))
    recognition.assign(connection, identity.aliases, id)
    return id


def set_key(connection: Connection, id: int, key: str, has_remote: bool) -> None:
    changes = {"key": _unused(connection, key), "has_remote": has_remote}
    connection.execute(update(projects).filter_by(id=id).values(changes))


def _add(connection: Connection, name: str, key: str, has_remote: bool, folder: str) -> int:
    row = {"name": name, "key": _unused(connection, key), "has_remote": has_remote}
    added = connection.execute(insert(projects), row | {"folder": folder})
    return added.lastrowid


def _unused(connection: Connection, key: str) -> str:
    """A folder may have held another repository, which keeps the plain key."""
    is_taken = connection.scalar(select(projects.c.id).filter_by(key=key))
    return f"{key}~{os.urandom(3).hex()}" if is_taken else key
