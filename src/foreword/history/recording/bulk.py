"""Storing events that were read after the fact, under the same rules as those from a hook."""

from collections import defaultdict
from collections.abc import Iterable

from foreword.core.events import Event
from foreword.core.request import Request
from foreword.history import projects
from foreword.history.entries import Entry, Place, entry_of, place_of
from foreword.history.entries.withheld import Withheld
from foreword.history.recording import store
from foreword.storage.database import Database
from foreword.storage.engines import WAIT_SECONDS
from foreword.text.cutting import valid

Numbered = tuple[int, Event]  # with its position in the transcript


class BulkWriter:
    def __init__(
        self, request: Request, place: Place | None = None, wait: float = WAIT_SECONDS
    ) -> None:
        """With `place`, all events go to that session, whatever they say themselves."""
        self.request = request
        self.added = 0
        self.switched_off = 0  # events in folders whose settings forbid recording
        self.sessions: set[tuple[str, str]] = set()  # those that gained something
        self._place = place
        self._wait = wait

    def add(self, events: Iterable[Numbered]) -> None:
        groups: dict[Place, list[Numbered]] = defaultdict(list)
        for pair in events:
            groups[self._place or place_of(pair[1])].append(pair)
        for place, group in groups.items():
            request = self.request
            if not self._place:
                request = request.at(request.folder / place.folder, place.compartment)
            if request.settings.enabled and request.settings.recording:
                self._store(request, place, group)
            else:
                self.switched_off += len(group)

    def _store(self, request: Request, place: Place, events: Iterable[Numbered]) -> None:
        withheld = Withheld.of(request, place.host, place.session)
        entries: list[Entry] = []
        for position, event in events:
            if withheld.admits(event) and (entry := entry_of(request, event, withheld)):
                entry.position = position
                entries.append(entry)
        place = Place(place.host, place.session, valid(str(request.folder)))
        for start in range(0, len(entries), store.MAX_ENTRIES):
            project = projects.of(request, self._wait).id
            part = entries[start : start + store.MAX_ENTRIES]
            with request.runtime.get(Database).write(self._wait) as connection:
                added = store.add(connection, project, place, part)
            if added:
                self.added += added
                self.sessions.add((place.host, place.session))
