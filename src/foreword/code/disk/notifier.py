"""Hearing of changes in chosen folders, without a thread that waits for them."""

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
BREATHER_SECONDS = 0.01


class Deaf(Exception):
    """Changes may have gone unheard, and the watch must be made anew."""


class _Quiet(Exception):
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
            raise _Quiet
        return False


class Watch:
    """Hears what happens directly in these folders, so an ignored one below them costs nothing."""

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
                time.sleep(BREATHER_SECONDS)
            share = paths[number::count]
            self._notifiers.append(
                RustNotify(share, False, False, FALLBACK_POLL_MS, _IS_RECURSIVE, False)
            )

    def changes(self) -> set[str]:
        changed: set[str] = set()
        for notifier in self._notifiers:
            try:
                heard = notifier.watch(0, 0, 0, _ThreeLooks())
            except _Quiet:
                continue
            except RuntimeError as error:  # as for a name that is not UTF-8
                raise Deaf from error
            if isinstance(heard, str):
                raise Deaf
            changed.update(path for _, path in heard)
        return changed
