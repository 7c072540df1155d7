"""File system events for chosen folders, collected on demand and with no waiting thread."""

import sys
import time
from collections.abc import Collection

# macOS watches a whole tree for nothing, and cannot watch thousands of folders one by one.
_IS_RECURSIVE = sys.platform == "darwin"
# Only where the kernel has no notifications at all.
FALLBACK_POLL_MS = 2000
# Making a notifier holds the interpreter, for 40 microseconds a folder, so a large tree has
# several, and hooks are served in between. Linux allows a user only 128 in all.
FOLDERS_A_NOTIFIER = 2000
MAX_NOTIFIERS = 6
PAUSE_SECONDS = 0.01


class EventsLost(Exception):
    """Changes may have been missed, and the watch must be made anew."""


class _NoEvents(Exception):
    pass


class _ThreeLooks:
    """Makes `RustNotify.watch` return at once. It asks this before each look at its changes.

    Two looks hand over any that it has. Its own ways to give up waiting take a millisecond or
    more, and discard what arrives meanwhile.
    """

    def __init__(self) -> None:
        self._looks = 0

    def is_set(self) -> bool:
        self._looks += 1
        if self._looks > 3:
            raise _NoEvents
        return False


class Watch:
    """Only what happens directly in these folders, so an ignored one below costs nothing."""

    def __init__(self, folders: Collection[str]) -> None:
        """Raises OSError where a folder has gone, or the system allows no more watches."""
        from watchfiles._rust_notify import RustNotify

        self.folders = set(folders)
        if _IS_RECURSIVE:
            folders = [path for path in folders if path.rpartition("/")[0] not in self.folders]
        paths, count = list(folders), min(len(folders) // FOLDERS_A_NOTIFIER + 1, MAX_NOTIFIERS)
        self._notifiers = []
        for number in range(count):
            if number:
                time.sleep(PAUSE_SECONDS)
            share = paths[number::count]
            self._notifiers.append(
                RustNotify(share, False, False, FALLBACK_POLL_MS, _IS_RECURSIVE, False)
            )

    def changes(self) -> set[str]:
        changed: set[str] = set()
        for notifier in self._notifiers:
            try:
                events = notifier.watch(0, 0, 0, _ThreeLooks())
            except _NoEvents:
                continue
            except RuntimeError as error:  # as for a name that is not UTF-8
                raise EventsLost from error
            if isinstance(events, str):
                raise EventsLost
            changed.update(path for _, path in events)
        return changed
