"""Writing entries so that each is stored once, by whichever ways and in whatever order it comes.

An event may come from a hook and from the transcript, under different keys. The two are paired:
the row keeps the first one's key, and the other's goes into `twin_key`.
"""

from collections import defaultdict
from operator import attrgetter
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, bindparam, func, insert, or_, select, update

from foreword.history.entries import COMPACTION, Entry, Place
from foreword.history.recording import clock
from foreword.storage.lists import among
from foreword.storage.tables.history import forgotten_sessions, messages, sessions

MAX_ENTRIES = 1000  # for one call, and so for one transaction
# Where nothing else can tell a second delivery from the same words said again.
PAIRING_SECONDS = 120
SAME_MOMENT_SECONDS = 0.01
# The key of a call that its hook gave no id for.
_UNPAIRED = ":unpaired-"
_READ_LATER = ("failed", clock.AHEAD)

_ROW = select(*(column for column in messages.c if column.name != "text"))
_BY_KEY = _ROW.where(
    among(messages.c.key, bindparam("keys")) | among(messages.c.twin_key, bindparam("keys"))
)
_BY_DIGEST = _ROW.where(
    messages.c.session_id == bindparam("session"),
    among(messages.c.digest, bindparam("digests")),
    messages.c.twin_key.is_(None),
    messages.c.from_hook.in_(bindparam("sides", expanding=True)),
)
_SESSION_AND_TOMBSTONE = select(
    select(sessions.c.id)
    .where(sessions.c.name == bindparam("name"), sessions.c.host == bindparam("host"))
    .scalar_subquery(),
    select(forgotten_sessions.c.until)
    .where(
        forgotten_sessions.c.name == bindparam("name"),
        forgotten_sessions.c.host == bindparam("host"),
    )
    .scalar_subquery(),
)
_ADD_SESSION = insert(sessions)
_WIDEN_SESSION = (
    update(sessions)
    .where(sessions.c.id == bindparam("session"))
    .values(
        started_at=func.min(sessions.c.started_at, bindparam("first")),
        last_at=func.max(sessions.c.last_at, bindparam("last")),
        folder=func.coalesce(bindparam("moved_to"), sessions.c.folder),
    )
)
# Plain SQL, since binding by name costs an import as much as the writing does.
_COPIED = ("key", "time", "role", "text", "from_hook", "twin_key", "digest", "position")
_COPIED_FROM = attrgetter(*_COPIED)
_ADD = (
    f"INSERT INTO messages (session_id, detail, {', '.join(_COPIED)})"
    f" VALUES (?, ?{', ?' * len(_COPIED)})"
)
_ADD_TOUCH = (
    "INSERT INTO touches (message_id, path, edited)"
    " SELECT id, ?, ? FROM messages WHERE key = ? AND session_id = ?"
)
_COUNT_PROJECTS = select(func.count(sessions.c.project_id.distinct())).where(
    sessions.c.id.in_([bindparam("one"), bindparam("other")])
)
_PAIR = update(messages).where(messages.c.id == bindparam("row"))


def add(
    connection: Connection, project: int, place: Place, entries: list[Entry], followed: bool = False
) -> int:
    """Returns how many were new. `followed` says that the session's transcript will be read too."""
    names = {"name": place.session, "host": place.host}
    session, forgotten_until = connection.execute(_SESSION_AND_TOMBSTONE, names).one()
    unique = {entry.key: entry for entry in entries if entry.time > (forgotten_until or -1)}
    entries = clock.not_in_the_future(list(unique.values()))
    is_ahead = any(clock.AHEAD in (entry.detail or ()) for entry in entries)
    # A start or an end alone does not bring a forgotten session back.
    is_forgotten = session is None and forgotten_until
    if not entries or (is_forgotten and all(entry.role == "event" for entry in entries)):
        return 0
    first, last = min(e.time for e in entries), max(e.time for e in entries)
    is_new = session is None
    if session is None:
        row = {"project_id": project, "folder": place.folder, "started_at": first, "last_at": last}
        session = connection.execute(_ADD_SESSION, names | row).lastrowid
    else:
        # An agent may move into a worktree, and only its hooks tell.
        folder = place.folder if followed and entries[0].role == "user" else None
        span = {"session": session, "first": first, "last": last, "moved_to": folder}
        connection.execute(_WIDEN_SESSION, span)
    entries = _without_known(connection, session, entries)
    if entries and not is_new:
        entries = _without_paired(connection, session, entries, followed)
        if entries and _repeats_compaction(connection, session, entries[0]):
            del entries[0]
    if entries:
        _insert(connection, session, entries)
    if is_ahead:
        clock.restore_order(connection, session)
    return len(entries)


def _without_known(connection: Connection, session: int, entries: list[Entry]) -> list[Entry]:
    """Drop what is stored under the same key: here, or in the session that this one forked."""
    keys = [key for entry in entries for key in (entry.key, entry.twin_key) if key]
    own: dict[str | None, Row[Any]] = {}
    elsewhere: dict[tuple[str, str], list[Row[Any]]] = defaultdict(list)
    for row in connection.execute(_BY_KEY, {"keys": keys}):
        for key in filter(None, (row.key, row.twin_key)):
            if row.session_id == session:
                own[key] = row
            else:
                elsewhere[key, row.digest].append(row)
    new, pairs, inherited = [], [], []
    for entry in entries:
        if known := own.get(entry.key) or own.get(entry.twin_key):
            if known.from_hook and not known.twin_key and not entry.from_hook:
                pairs.append(_paired(known, entry))
        elif original := _original(connection, session, entry, elsewhere):
            inherited.append(original)
        else:
            new.append(entry)
    if pairs:
        connection.execute(_PAIR, pairs)
    if inherited:
        last = max(inherited, key=lambda row: row.time)
        is_later = func.coalesce(sessions.c.forked_at, 0) < last.time
        fork = update(sessions).where(sessions.c.id == session, is_later)
        connection.execute(fork.values(parent_id=last.session_id, forked_at=last.time))
    return new


def _original(
    connection: Connection,
    session: int,
    entry: Entry,
    elsewhere: dict[tuple[str, str], list[Row[Any]]],
) -> Row[Any] | None:
    for row in elsewhere.get((entry.key, entry.digest), ()):
        apart = clock.host_time(row.time, row.detail) - clock.host_time(entry.time, entry.detail)
        if not entry.from_hook and abs(apart) < SAME_MOMENT_SECONDS:
            both = {"one": session, "other": row.session_id}
            if connection.scalar(_COUNT_PROJECTS, both) == 1:
                return row
    return None


def _without_paired(
    connection: Connection, session: int, entries: list[Entry], followed: bool
) -> list[Entry]:
    """Pair each entry with at most one row that came the other way, so repeats keep their count."""
    single = [entry for entry in entries if not (entry.twin_key or _has_call_id(entry))]
    if not single:
        return entries
    wanted = {
        "session": session,
        "digests": list({entry.digest for entry in single}),
        "sides": list({not entry.from_hook for entry in single}),
    }
    rows: dict[tuple[str, bool], list[Row[Any]]] = defaultdict(list)
    for row in connection.execute(_BY_DIGEST, wanted):
        if not _has_call_id(row):
            rows[row.digest, row.from_hook].append(row)
    pairs, paired = [], set()
    for entry in single:
        if not (candidates := rows.get((entry.digest, not entry.from_hook))):
            continue
        other = _nearest(candidates, entry.time)
        # A wrong pairing with a distant row is corrected when the transcript brings the other one.
        is_correctable = followed or not entry.from_hook
        if is_correctable or abs(other.time - entry.time) < PAIRING_SECONDS:
            candidates.remove(other)
            pairs.append(_paired(other, entry))
            paired.add(entry.key)
    if pairs:
        connection.execute(_PAIR, pairs)
    return [entry for entry in entries if entry.key not in paired]


def _has_call_id(entry: Entry | Row[Any]) -> bool:
    """Of a tool call or a plan. Those pair by their key alone."""
    return entry.from_hook and entry.key[0] in "tp" and _UNPAIRED not in entry.key


def _nearest(rows: list[Row[Any]], moment: float) -> Row[Any]:
    """Of rows that are all far away, the first: then the two clocks differ, and order decides."""
    nearest = min(rows, key=lambda row: abs(row.time - moment))
    is_near = abs(nearest.time - moment) < PAIRING_SECONDS and nearest.time >= moment
    return nearest if is_near else min(rows, key=lambda row: row.time)


def _paired(row: Row[Any], entry: Entry) -> dict[str, Any]:
    """The transcript has the last word on order, and knows of failures that a hook cannot see."""
    read = row if entry.from_hook else entry
    news = {key: value for key, value in (entry.detail or {}).items() if key in _READ_LATER}
    is_ahead = clock.AHEAD in (read.detail or ())
    return {
        "row": row.id,
        "twin_key": entry.key,
        "time": min(row.time, entry.time) if is_ahead else read.time,
        "position": read.position,
        "detail": (row.detail or {}) | news or None,
    }


def _repeats_compaction(connection: Connection, session: int, entry: Entry) -> bool:
    """Some hosts report one compaction by two hooks, with nothing said or done between them."""
    if not (entry.from_hook and entry.role == "event" and entry.text == COMPACTION):
        return False
    counts = or_(messages.c.role.in_(("user", "assistant", "tool")), messages.c.text == COMPACTION)
    nearest = select(messages.c.digest).where(messages.c.session_id == session, counts).limit(1)
    before = nearest.where(messages.c.time <= entry.time).order_by(messages.c.time.desc())
    after = nearest.where(messages.c.time > entry.time).order_by(messages.c.time)
    return entry.digest in (connection.scalar(before), connection.scalar(after))


def _insert(connection: Connection, session: int, entries: list[Entry]) -> None:
    rows = [
        (session, msgspec.json.encode(e.detail).decode() if e.detail else None, *_COPIED_FROM(e))
        for e in entries
    ]
    connection.exec_driver_sql(_ADD, rows)
    touched = [
        (path, edited, entry.key, session)
        for entry in entries
        for path, edited in entry.files.items()
    ]
    if touched:
        connection.exec_driver_sql(_ADD_TOUCH, touched)
