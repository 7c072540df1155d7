"""Copying recorded sessions into Beads, a batch at a time, after the hook has answered."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, exists, func, select, update
from sqlalchemy.dialects.sqlite import insert

from foreword.beads import discovery
from foreword.beads.bd import BULK_SECONDS, Bd
from foreword.beads.issues import Issue
from foreword.beads.traces import TracedTurn
from foreword.core.events import Event, Kind
from foreword.core.paths import private_folder
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.storage.database import Database
from foreword.storage.tables.beads import beads_mirrors as mirrors
from foreword.storage.tables.history import messages, sessions
from foreword.text.cutting import valid

BATCH_ISSUES = 100
GATHER_SECONDS = 0.5
RETRY_SECONDS = 60

_ENDS_A_BATCH = (Kind.START, Kind.ANSWER, Kind.INTERRUPT, Kind.COMPACTING, Kind.END)
_IS_MIRRORED = messages.c.role.in_(("user", "assistant", "tool"))


class _Pending(NamedTuple):
    id: int
    name: str
    message_id: int  # the last one copied


class Mirror:
    """Only sessions that sent a hook while `beads.traces` was on are copied, never imports."""

    def __init__(self, scheduler: Scheduler, database: Database) -> None:
        self._scheduler = scheduler
        self._database = database
        self._retries: dict[Path, tuple[float, Request]] = {}

    def on_event(self, request: Request, event: Event) -> None:
        if event.kind not in _ENDS_A_BATCH or not (workspace := discovery.find(request)):
            return
        session = select(sessions.c.id).filter_by(host=event.host, name=event.session)
        with self._database.write() as connection:
            if id := connection.scalar(session):
                row = {"session_id": id, "workspace": valid(str(workspace)), "message_id": 0}
                connection.execute(insert(mirrors).on_conflict_do_nothing(), row)
        self._schedule(request, workspace)

    def _schedule(self, request: Request, workspace: Path) -> None:
        job = f"Beads traces for {workspace}"
        self._scheduler.soon(job, lambda: self._flush(request, workspace), GATHER_SECONDS)

    def maintain(self) -> None:
        for workspace, (due, request) in list(self._retries.items()):
            if time.monotonic() >= due:
                self._retries.pop(workspace, None)
                current = request.at(request.folder)
                if current.settings.beads.enabled and current.settings.beads.traces:
                    self._schedule(current, workspace)

    def _flush(self, request: Request, workspace: Path) -> None:
        self._retries[workspace] = time.monotonic() + RETRY_SECONDS, request  # in case this fails
        _copy_new(self._scheduler, self._database, request, workspace)
        self._retries.pop(workspace, None)


def _copy_new(scheduler: Scheduler, database: Database, request: Request, workspace: Path) -> None:
    bd = Bd(request, workspace)
    has_new = exists().where(
        messages.c.session_id == sessions.c.id, messages.c.id > mirrors.c.message_id, _IS_MIRRORED
    )
    query = select(sessions.c.id, sessions.c.name, mirrors.c.message_id).join(mirrors)
    query = query.where(mirrors.c.workspace == valid(str(workspace)), has_new)
    with database.read() as connection:
        pending = [_Pending(*row) for row in connection.execute(query)]
    prefix = _prefix(bd) if pending else ""
    for session in pending:
        with database.read() as connection:
            earlier_prompts, rows = _since_last_prompt(connection, session)
        if not rows:  # forgotten meanwhile
            continue
        issues = list(_issues(prefix, session, earlier_prompts, rows))
        for start in range(0, len(issues), BATCH_ISSUES):
            scheduler.checkpoint()
            _import(request, bd, issues[start : start + BATCH_ISSUES])
        with database.write() as connection:
            mirrored = update(mirrors).filter_by(session_id=session.id)
            connection.execute(mirrored.values(message_id=max(row.id for row in rows)))


def _prefix(bd: Bd) -> str:
    where = bd.json("where")
    if isinstance(where, dict) and where.get("prefix"):
        return str(where["prefix"]).rstrip("-")
    raise ForewordError("`bd where` names no issue prefix; check that `bd list` works here")


def _since_last_prompt(connection: Connection, session: _Pending) -> tuple[int, list[Row[Any]]]:
    """The messages from the prompt before the first new one, and how many prompts precede them."""
    own = select(messages).where(messages.c.session_id == session.id, _IS_MIRRORED)
    new = own.where(messages.c.id > session.message_id)
    first_new = connection.scalar(new.with_only_columns(func.min(messages.c.time))) or 0
    prompts = own.with_only_columns(messages.c.time).where(messages.c.role == "user")
    times = connection.scalars(prompts.where(messages.c.time < first_new)).all()
    start = max(times, default=0)
    rows = connection.execute(
        own.where(messages.c.time >= start).order_by(messages.c.time, messages.c.id)
    )
    return sum(time < start for time in times), list(rows)


def _issues(prefix: str, session: _Pending, earlier: int, rows: list[Row[Any]]) -> Iterator[Issue]:
    starts = [index for index, row in enumerate(rows) if row.role == "user"]
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=False), 1):
        turn = TracedTurn(prefix, session.name, earlier + number, rows[start:end])
        yield from turn.issues(after=session.message_id, is_over=end is not None)


def _import(request: Request, bd: Bd, issues: list[Issue]) -> None:
    """Through a file, since `bd import` reads stdin only from 1.0.3 on."""
    folder = private_folder(request.home / "beads")
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".jsonl") as batch:
        batch.write(msgspec.json.Encoder().encode_lines(issues))
        batch.flush()
        bd.run("import", batch.name, seconds=BULK_SECONDS)
