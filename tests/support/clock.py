"""The kernel's clock for files is coarse: changes in one tick get the same time."""

import time
from pathlib import Path

from foreword.code.disk.saved_listing import CLOCK_TICK_NS
from support.user import wait_for


def wait_until_settled(root):
    """From now on, any change below `root` gets a time of its own."""
    latest = max(path.lstat().st_ctime_ns for path in [Path(root), *Path(root).rglob("*")])
    wait_for(lambda: time.time_ns() - latest > CLOCK_TICK_NS)
