"""Taking one checkout, with its sessions, out of the project that it shares."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from foreword.core import workspace
from foreword.core.request import Request
from foreword.history import projects, recognition
from foreword.history.projects import Project
from foreword.history.recognition import Identity
from foreword.storage.tables import history as tables
from foreword.text.cutting import valid

_PROJECTS, _SESSIONS = tables.projects.c, tables.sessions.c


class Split(NamedTuple):
    id: int  # of the checkout's project
    others: set[int]  # the projects that it shares history with, or once did
    moved: dict[int, int]  # sessions, each with its new project
    was_shared: bool


def split(connection: Connection, request: Request, project: Project) -> Split:
    identity = projects.identify(request)
    aliases = (identity.apart, identity.checkout, *identity.folders)
    own = next(filter(None, (recognition.find(connection, alias) for alias in aliases)))
    checkouts = recognition.checkouts_of(connection, own.id, identity)
    # A clone of a folder on this machine has that folder's identity.
    is_clone = identity.at(identity.main).apart != identity.apart
    is_apart = recognition.find(connection, identity.apart) is not None
    if is_apart or not (is_clone or checkouts.keys() - {identity.checkout}):
        id = own.id
        _unjoin(connection, id, project)
    else:
        main = valid(str(request.workspace.main or request.workspace.root))
        id = projects.add_for(connection, identity._replace(main=main))
        siblings = [other for alias, other in checkouts.items() if alias != identity.checkout]
        _take_aliases(connection, identity, id, own, siblings, is_clone)
    former = {old for one in project.scope for old in recognition.came_from(connection, one)}
    others = ({*project.scope} | former | recognition.came_from(connection, id)) - {id}
    for other in others:
        recognition.assign(connection, [f"split {other} {id}"], id)
    # A deleted repository may have been in this very folder.
    since = _made_at(request) if None in checkouts.values() else 0
    moved = _sessions_to_move(connection, request, id, others, since)
    for session, to in moved.items():
        connection.execute(update(tables.sessions).filter_by(id=session).values(project_id=to))
    return Split(id, others, moved, was_shared=project.scope != (id,))


def _unjoin(connection: Connection, id: int, project: Project) -> None:
    rest = sorted(set(project.scope) - {id})
    head = project.id if project.id != id else next(iter(rest), id)
    rows = update(tables.projects)
    connection.execute(rows.where(_PROJECTS.id.in_(rest)).values(joined_to=head))
    connection.execute(rows.where(_PROJECTS.id.in_([id, head])).values(joined_to=None))


def _take_aliases(
    connection: Connection,
    identity: Identity,
    id: int,
    old: recognition.ProjectRow,
    siblings: list[Identity | None],
    is_clone: bool,
) -> None:
    if is_clone:
        recognition.assign(connection, [identity.apart, identity.folders[-1]], id)
        return
    living = [sibling for sibling in siblings if sibling]
    aliases = identity.aliases
    if identity.remote and any(sibling.remote == identity.remote for sibling in living):
        aliases = [identity.apart, *(alias for alias in aliases if alias != identity.remote)]
    elif identity.remote == old.key:
        # Exports and the server know a project by its key, so that goes with the remote.
        key = next((one.remote for one in living if one.remote), old.key)
        projects.set_key(connection, old.id, key, has_remote=True)
        projects.set_key(connection, id, old.key, has_remote=True)
    recognition.assign(connection, aliases, id)
    if old.folder == identity.main and living:
        connection.execute(
            update(tables.projects).filter_by(id=old.id).values(folder=living[0].main)
        )


def _sessions_to_move(
    connection: Connection, request: Request, id: int, others: set[int], since: float
) -> dict[int, int]:
    here = request.workspace
    linked = workspace.linked_work_trees(here.git_folder) if here.git_folder else []
    identity = projects.identify(request)

    @cache
    def is_here(folder: str) -> bool:
        there = workspace.locate(Path(folder), request.user_home)
        if there.git_folder:
            return there.git_folder == here.git_folder
        return there.root == here.root or any(there.root.is_relative_to(top) for top in linked)

    @cache
    def other_owner(folder: str) -> int | None:
        rows = (recognition.find(connection, alias) for alias in identity.at(folder).folders)
        return next((row.id for row in rows if row and row.id in others), None)

    moved = {}
    query = select(tables.sessions).where(_SESSIONS.project_id.in_([id, *others]))
    for session in connection.execute(query).all():
        if session.project_id != id:
            if is_here(session.folder) and session.last_at >= since:
                moved[session.id] = id
        elif not is_here(session.folder) and (owner := other_owner(session.folder)):
            moved[session.id] = owner  # joined projects all record under one id
    return moved


def _made_at(request: Request) -> float:
    checkout = request.workspace.checkout
    return int(checkout.split()[1]) / 1e9 if checkout else 0
