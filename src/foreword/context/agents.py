"""The agents of live sessions, kept across restarts of the daemon."""

import threading
import time
from contextlib import suppress

import msgspec
from cachetools import LRUCache
from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.exc import SQLAlchemyError

from foreword.context.agent import Agent
from foreword.core.events import Event
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.storage.database import Database
from foreword.storage.locks import Busy
from foreword.storage.tables.context import agent_states

MAX_LOADED = 200
SAVE_DELAY_SECONDS = 0.3
# Hosts delete their transcripts after 30 days, and then the session cannot be resumed.
KEEP_SECONDS = 45 * 86400

_FIND = select(agent_states.c.state).where(agent_states.c.key == bindparam("key"))
_SAVE = insert(agent_states).prefix_with("OR REPLACE")


def _key_of(event: Event) -> str:
    """A subagent has a context of its own."""
    return f"{event.host} {event.session} {event.subagent}"


class Agents:
    def __init__(self, scheduler: Scheduler, database: Database) -> None:
        self._scheduler = scheduler
        self._database = database
        self._loaded: LRUCache[str, Agent] = LRUCache(MAX_LOADED)
        self._unsaved: dict[str, Agent] = {}
        self._lock = threading.Lock()
        self._is_pruned = False

    def of(self, event: Event) -> Agent:
        key = _key_of(event)
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = self._stored(key) or Agent()
            return self._loaded[key]

    def save_soon(self, event: Event, agent: Agent) -> None:
        with self._lock:
            self._unsaved[_key_of(event)] = agent
        self._scheduler.soon("saving of sessions", self._save, SAVE_DELAY_SECONDS)

    def close(self) -> None:
        self._save()

    def _save(self) -> None:
        with self._lock:
            unsaved, self._unsaved = self._unsaved, {}
        rows = [
            {"key": key, "state": _without_text(agent), "updated_at": time.time()}
            for key, agent in unsaved.items()
        ]
        if not rows:
            return
        try:
            with self._database.write() as connection:
                connection.execute(_SAVE, rows)
                if not self._is_pruned:
                    old = agent_states.c.updated_at < time.time() - KEEP_SECONDS
                    connection.execute(delete(agent_states).where(old))
                    self._is_pruned = True
        except Busy:
            with self._lock:
                self._unsaved = unsaved | self._unsaved  # for the next save

    def _stored(self, key: str) -> Agent | None:
        # Code recall must go on without the database. Recording reports that fault.
        with (
            suppress(SQLAlchemyError, ForewordError, OSError, msgspec.DecodeError),
            self._database.read() as connection,
        ):
            if state := connection.scalar(_FIND, {"key": key}):
                return msgspec.json.decode(state, type=Agent)
        return None


def _without_text(agent: Agent) -> str:
    hashes_only = msgspec.structs.replace(agent, touched={}, prompts=[], last_answer="")
    return msgspec.json.encode(hashes_only).decode()
