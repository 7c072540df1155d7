"""Deleting sessions that have been idle for longer than `retentionDays`."""

import time

from sqlalchemy import select

from foreword.core.request import Request
from foreword.core.runtime import Runtime
from foreword.history import forget
from foreword.history.index import HistoryIndex
from foreword.storage.database import Database
from foreword.storage.tables.history import sessions

DAY_SECONDS = 86_400
# Each deletion rebuilds the index, so sessions are left to expire together.
SWEEP_SECONDS = DAY_SECONDS / 4


class Sweeps:
    def __init__(self, runtime: Runtime) -> None:
        self.last = (0, 0.0)  # the setting, and when it was applied


def schedule(request: Request) -> None:
    days = request.settings.retention_days
    sweeps = request.runtime.get(Sweeps)
    if days and (days != sweeps.last[0] or time.time() - sweeps.last[1] > SWEEP_SECONDS):
        sweeps.last = days, time.time()
        request.runtime.background.submit("retention", lambda: _sweep(request, days))


def _sweep(request: Request, days: int) -> None:
    database = request.runtime.get(Database)
    is_expired = sessions.c.last_at < time.time() - days * DAY_SECONDS
    with database.read() as connection:
        expired = connection.scalars(select(sessions.c.id).where(is_expired)).all()
    for session_id in expired:
        request.runtime.background.checkpoint()
        with database.write() as connection:
            forget.delete_sessions(request, connection, is_expired & (sessions.c.id == session_id))
    if expired:
        request.runtime.get(HistoryIndex).keep_up(request, delay=0)
        database.shrink()
