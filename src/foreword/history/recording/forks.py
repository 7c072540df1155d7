"""Forks whose transcripts name their parent."""

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.sqlite import insert

from foreword.core.events import Parent
from foreword.history.entries import Place
from foreword.history.sessions import named
from foreword.storage.tables.history import forgotten_sessions, sessions


def link(connection: Connection, project: int, place: Place, parent: Parent) -> bool:
    """False where this project will not have the parent, so the fork must keep its copy."""
    if _is_forgotten(connection, place.host, parent.session):
        return True
    stored = named(connection, place.host, parent.session)
    if not (stored.project_id == project if stored else parent.has_transcript):
        return False
    if parent.session == place.session or _is_forgotten(connection, place.host, place.session):
        return True
    for name in (parent.session, place.session):  # the parent may be read later
        times = {"started_at": parent.until, "last_at": parent.until}
        row = {"project_id": project, "host": place.host, "name": name, "folder": place.folder}
        connection.execute(insert(sessions).on_conflict_do_nothing(), row | times)
    parents = sessions.alias()
    parent_id = select(parents.c.id).filter_by(host=place.host, name=parent.session)
    forked_at = func.max(func.coalesce(sessions.c.forked_at, 0), parent.until)
    fork = update(sessions).filter_by(host=place.host, name=place.session)
    connection.execute(fork.values(parent_id=parent_id.scalar_subquery(), forked_at=forked_at))
    return True


def _is_forgotten(connection: Connection, host: str, name: str) -> bool:
    query = select(forgotten_sessions.c.until).filter_by(host=host, name=name)
    return connection.scalar(query) is not None
