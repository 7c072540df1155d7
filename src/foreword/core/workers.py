"""Low-priority processes for heavy work, which end with their parent."""

import gc
import multiprocessing
import multiprocessing.connection
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

NICENESS = 15
ALLOCATIONS_A_COLLECTION = 50_000


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # absent on macOS
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def workers(count: int = 1) -> Iterator[ProcessPoolExecutor]:
    """A pool that lasts for one piece of work, so that its memory goes back afterwards."""
    # Forking a process that has threads can deadlock the child.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _become_worker)
    try:
        yield pool
    except BaseException:
        pool.shutdown(cancel_futures=True)
        raise
    pool.shutdown(wait=False, cancel_futures=True)


def _become_worker() -> None:
    os.nice(NICENESS)
    gc.set_threshold(ALLOCATIONS_A_COLLECTION)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)
