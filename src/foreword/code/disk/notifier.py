"""File system events for chosen folders, collected on demand and with no waiting thread."""

import os
import sys
import time
import weakref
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
_DESCRIPTORS = "/proc/self/fd"


class Watch:
    """Only what happens directly in these folders, so an ignored one below costs nothing."""

    def __init__(self, folders: Collection[str]) -> None:
        """Raises OSError where a folder has gone, or the system allows no more watches."""
        import watchfiles

        self.folders = set(folders)
        if _IS_RECURSIVE:
            folders = [path for path in folders if path.rpartition("/")[0] not in self.folders]
        paths, count = list(folders), min(len(folders) // FOLDERS_A_NOTIFIER + 1, MAX_NOTIFIERS)
        # With no event to give, watchfiles waits a millisecond. An event of our own, on a file
        # that exists only in memory, spares each prompt that wait.
        self._wakers = []
        # Some builds of Python for Linux, such as conda's, lack the call.
        if sys.platform == "linux" and hasattr(os, "memfd_create") and os.path.isdir(_DESCRIPTORS):
            descriptor = os.memfd_create("waker")
            weakref.finalize(self, os.close, descriptor)
            self._wakers = [f"{_DESCRIPTORS}/{descriptor}"]
        self._notifiers = []
        self._early: set[str] = set()
        for number in range(count):
            if number:
                time.sleep(PAUSE_SECONDS)
            notifier = watchfiles.watch(
                *paths[number::count],
                *self._wakers,
                watch_filter=None,
                debounce=0,
                step=0,
                rust_timeout=1,
                yield_on_timeout=True,
                debug=False,
                force_polling=False,
                poll_delay_ms=FALLBACK_POLL_MS,
                recursive=_IS_RECURSIVE,
                ignore_permission_denied=False,
            )
            self._early.update(path for _, path in next(notifier))  # which starts the watching
            self._notifiers.append(notifier)

    def changes(self) -> set[str]:
        """Raises RuntimeError where some were lost, as for a name that is not UTF-8."""
        for waker in self._wakers:
            os.utime(waker)
        changed, self._early = self._early, set()
        changed.update(path for notifier in self._notifiers for _, path in next(notifier))
        if _IS_RECURSIVE:
            return {path for path in changed if self._covers(path)}
        return changed.difference(self._wakers)

    def _covers(self, path: str) -> bool:
        return path in self.folders or path.rpartition("/")[0] in self.folders
