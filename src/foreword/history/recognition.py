"""Which stored project a checkout belongs to. In doubt it is a new one, since a join is easy.

A project is recognised by its aliases, the rows of `project_marks`:

    REMOTE, FOLDER            its remote, and the folders in which it was seen
    checkout ID               a git folder that belongs to it
    apart ID REMOTE           a checkout that the user split from the other clones of its remote
    left PROJECT ID           a checkout that came from that project, and left its history there
    split PROJECT PROJECT     the second was split from the first
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select

from foreword.core import workspace
from foreword.core.workspace import Workspace
from foreword.storage.tables.history import project_marks, projects
from foreword.text.cutting import valid

MAX_CLONE_DEPTH = 4
_CHECKOUT = "checkout "
_PORT = re.compile(r"^([^/]*):\d+/")

ProjectRow = Row[Any]


class Identity(NamedTuple):
    """A workspace's aliases, and what it takes to work out those of another."""

    remote: str | None
    checkout: str | None
    folders: list[str]
    apart: str
    main: str  # the main work tree
    name: str
    has_remotes: bool  # even if none is clearly its own
    user_home: Path
    compartment: str

    @property
    def aliases(self) -> list[str]:
        return list(filter(None, (self.remote, self.checkout, *self.folders)))

    def at(self, folder: str) -> "Identity":
        path = Path(folder.removesuffix(f"#{self.compartment}"))
        return identify(workspace.locate(path, self.user_home), self.user_home, self.compartment)


class Match(NamedTuple):
    rows: list[ProjectRow]  # the first is the project; the others become part of it
    left: ProjectRow | None = None  # its former project, which keeps the history
    takes_remote: bool = False  # whether the project is now known by this checkout's remote
    is_apart: bool = False  # whether the user has split it from the other clones of its remote


def identify(here: Workspace, user_home: Path, compartment: str) -> Identity:
    def alias(text: object) -> str:
        return valid(f"{text}#{compartment}" if compartment else str(text))

    place = _origin(here, user_home)
    main = place.main or place.root
    return Identity(
        remote=alias(place.remote) if place.remote else None,
        checkout=alias(_CHECKOUT + place.checkout) if place.checkout else None,
        folders=list(dict.fromkeys([alias(main), alias(here.root)])),
        apart=alias(f"apart {here.checkout or here.root} {here.remote}"),
        main=valid(str(main)),
        name=alias(os.path.basename(place.remote or main).removesuffix(".git") or "/"),
        has_remotes=bool(place.remotes),
        user_home=user_home,
        compartment=compartment,
    )


def match(connection: Connection, identity: Identity) -> Match:
    if apart := find(connection, identity.apart):
        return Match([apart], is_apart=True)
    local = find(connection, identity.checkout) or _inherited(connection, identity)
    remote = find(connection, identity.remote)
    if remote and remote != local and _has_moved_on(connection, remote, identity):
        remote = None
    both = [row for row in (remote, local) if row]
    if local is None or local == remote:
        return Match(both)
    if not local.has_remote:
        return Match(both, takes_remote=bool(identity.remote) and not remote)
    if not identity.remote and (identity.has_remotes or not identity.checkout):
        return Match(both)
    # The checkout has changed its remote, or has removed it.
    is_shared = _is_shared(connection, local, identity, remote)
    # Projects that were stored before ports counted are known by their remote without one.
    if identity.remote and find(connection, _PORT.sub(r"\1/", identity.remote)) == local:
        return Match(both, takes_remote=not (is_shared or remote))
    if is_shared or (remote and not _went_to(connection, local)):
        return Match([remote] if remote else [], left=local)
    return Match(both, takes_remote=not remote)


def find(connection: Connection, alias: str | None) -> ProjectRow | None:
    query = select(projects).join(project_marks).where(project_marks.c.mark == alias)
    return connection.execute(query).first() if alias else None


def assign(connection: Connection, aliases: Iterable[str], project_id: int) -> None:
    rows = [{"mark": alias, "project_id": project_id} for alias in aliases]
    connection.execute(insert(project_marks).prefix_with("OR REPLACE"), rows)


def aliases_of(connection: Connection, project_id: int, prefix: str) -> set[str]:
    query = select(project_marks.c.mark).filter_by(project_id=project_id)
    return set(connection.scalars(query.where(project_marks.c.mark.startswith(prefix))))


def checkouts_of(
    connection: Connection, project_id: int, asking: Identity
) -> dict[str, Identity | None]:
    """Each as it is today, or None if it is no longer where it was seen."""
    seen = (asking.at(folder) for folder in aliases_of(connection, project_id, "/"))
    found = {identity.checkout: identity for identity in (*seen, asking)}
    return {alias: found.get(alias) for alias in aliases_of(connection, project_id, _CHECKOUT)}


def departure(left: ProjectRow, identity: Identity) -> str:
    return f"left {left.id} {identity.checkout}"


def came_from(connection: Connection, project_id: int) -> set[int]:
    """The projects that this one's checkouts were once part of."""
    left, split = (aliases_of(connection, project_id, prefix) for prefix in ("left ", "split "))
    return {int(alias.split()[1]) for alias in left | split}


def _went_to(connection: Connection, row: ProjectRow) -> set[int]:
    has_left = project_marks.c.mark.startswith(f"left {row.id} ")
    return set(connection.scalars(select(project_marks.c.project_id).where(has_left))) - {row.id}


def _is_shared(
    connection: Connection, row: ProjectRow, identity: Identity, target: ProjectRow | None
) -> bool:
    """Whether the history is also that of a checkout that does not have this one's new remote."""
    if _went_to(connection, row) - {target.id if target else None}:
        return True
    return any(
        not (other and identity.remote and other.remote == identity.remote)
        for alias, other in checkouts_of(connection, row.id, identity).items()
        if alias != identity.checkout
    )


def _has_moved_on(connection: Connection, row: ProjectRow, identity: Identity) -> bool:
    """Whether the project's only checkout has another remote now, and has not been seen since."""
    if not identity.checkout or _went_to(connection, row):
        return False
    checkouts = list(checkouts_of(connection, row.id, identity).values())
    only = checkouts[0] if len(checkouts) == 1 else None
    if only is None or only.remote == identity.remote:
        return False
    return bool(only.remote) or not only.has_remotes


def _inherited(connection: Connection, identity: Identity) -> ProjectRow | None:
    """The project last seen in this folder, unless it was another repository's."""
    for row in filter(None, (find(connection, folder) for folder in identity.folders)):
        if not (identity.checkout or identity.remote or os.path.isdir(identity.main)):
            return row  # as for an old transcript
        if row.has_remote or (row.folder != identity.main and os.path.exists(row.folder)):
            continue
        checkouts = aliases_of(connection, row.id, _CHECKOUT)
        # One that was restored from a backup has new inodes, and its old times.
        if not checkouts or _made_at(identity.checkout or "") in map(_made_at, checkouts):
            return row
    return None


def _made_at(checkout: str) -> str:
    return checkout.rpartition(" ")[2]


def _origin(place: Workspace, user_home: Path) -> Workspace:
    """A clone of a checkout on this machine is that checkout's repository."""
    for _ in range(MAX_CLONE_DEPTH):
        source = (place.remote or "").removesuffix("/.git")
        if not (source.startswith("/") and os.path.lexists(f"{source}/.git")):
            break
        place = workspace.locate(Path(source), user_home)
    return place
