"""Storing events that were read after the fact, under the same rules as those from a hook."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from foreword.core.events import Event, Kind
from foreword.core.request import Request
from foreword.history import pauses, sessions
from foreword.history.checkouts import Checkouts
from foreword.history.entries import Entry, Place, entry_of, place_of
from foreword.history.entries.withheld import KnownSecrets, Withheld
from foreword.history.projects import Projects
from foreword.history.recording import forks, store
from foreword.history.recording.corrections import Condition, Corrections
from foreword.storage.engines import WAIT_SECONDS
from foreword.text.cutting import valid

Numbered = tuple[int, Event]  # with its position in the transcript
BeforeDeleting = Callable[[Request, Connection, Condition], object]

_WORK = (Kind.ANSWER, Kind.TOOL, Kind.PLAN)


class BulkWriter:
    def __init__(
        self,
        projects: Projects,
        secrets: KnownSecrets,
        before_deleting: BeforeDeleting,
        request: Request,
        place: Place | None = None,
        wait: float = WAIT_SECONDS,
        checkouts: Checkouts | None = None,
    ) -> None:
        """With `place`, all events go to that live session, whatever they say themselves.

        `before_deleting` is given the messages that turn out not to be the user's word.
        """
        self.request = request
        self.database = projects.database
        self._projects = projects
        self._secrets = secrets
        self.added = 0
        self.switched_off = 0  # events that the settings or a pause keep out for now
        self.sessions: set[tuple[str, str]] = set()  # those that gained something
        self.in_withheld_turn: set[Place] = set()  # those whose last prompt was kept out
        self._before_deleting = before_deleting
        self._place = place
        self._wait = wait
        self._checkouts = checkouts or Checkouts(self.database, request)

    def add(self, events: Iterable[Numbered]) -> None:
        groups: dict[Place, list[Numbered]] = defaultdict(list)
        for pair in events:
            groups[self._place or place_of(pair[1])].append(pair)
        for place, group in groups.items():
            request = self.request if self._place else self._request_for(group[0][1])
            # A live host may write a record just before the hook that notes it as paused.
            must_wait = self._place and pauses.paused_since(request.home)
            if request.settings.enabled and request.settings.recording and not must_wait:
                folder = valid(str(request.folder))
                self._store(request, Place(place.host, place.session, folder), group)
            else:
                self.switched_off += len(group)

    def _request_for(self, event: Event) -> Request:
        folder = self.request.folder / event.folder
        if event.folder_sha256 and not event.folder:
            known = self._checkouts.folders
            folder = next((one for one in known if _sha256(one) == event.folder_sha256), folder)
        return self._checkouts.request_at(folder, event.compartment, event.remote_url)

    def _store(self, request: Request, place: Place, events: list[Numbered]) -> None:
        events = self._without_copies(request, place, events)
        entries = list(self._entries(request, place, events))
        for start in range(0, len(entries), store.MAX_ENTRIES):
            project = self._projects.of(request, self._wait).id
            chunk = entries[start : start + store.MAX_ENTRIES]
            with self._writing(request) as (connection, corrections):
                if session := sessions.named(connection, place.host, place.session):
                    corrections.drop_misread(session.id, chunk)
                added = store.add(connection, project, place, chunk)
            if added:
                self.added += added
                self.sessions.add((place.host, place.session))
        for position, event in events:
            if event.rewind:
                with self._writing(request) as (connection, corrections):
                    if session := sessions.named(connection, place.host, place.session):
                        corrections.rewind(session, position, event, event.rewind)

    def _without_copies(
        self, request: Request, place: Place, events: list[Numbered]
    ) -> list[Numbered]:
        copies = [event for _, event in events if event.parent]
        if not copies or not (parent := copies[-1].parent):
            return events
        project = self._projects.of(request, self._wait).id
        with self._writing(request) as (connection, corrections):
            if not forks.link(connection, project, place, parent):
                return events
            if session := sessions.named(connection, place.host, place.session):
                corrections.drop_copies(session.id, copies)
        return [pair for pair in events if not pair[1].parent]

    def _entries(self, request: Request, place: Place, events: list[Numbered]) -> Iterator[Entry]:
        """A host's clock need not be ours, so all the work on a withheld prompt is withheld."""
        withheld = Withheld.of(self._secrets, request, place.host, place.session)
        for position, event in events:
            is_admitted = withheld.admits(event)
            if event.kind is Kind.PROMPT and is_admitted:
                self.in_withheld_turn.discard(place)
            elif event.kind is Kind.PROMPT:
                self.in_withheld_turn.add(place)
            elif event.kind in _WORK and place in self.in_withheld_turn:
                continue
            if is_admitted and (entry := entry_of(request, event, withheld)):
                entry.position = position
                yield entry

    @contextmanager
    def _writing(self, request: Request) -> Iterator[tuple[Connection, Corrections]]:
        with self.database.write(self._wait) as connection:
            before_deleting = partial(self._before_deleting, request, connection)
            yield connection, Corrections(connection, before_deleting)


def _sha256(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()
