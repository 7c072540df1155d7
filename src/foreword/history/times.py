"""Moments as users write them, and as results give them."""

import re
import time
from datetime import UTC, datetime, timedelta

from foreword.errors import ForewordError

_AGE = re.compile(r"(\d{1,6}) ?([mhdw])")
_UNIT_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DATE_CHARS = len("2026-03-01")


def parse(text: str | None, *, end: bool = False) -> float | None:
    """A day alone means its first moment, or with `end` its last."""
    if text is None:
        return None
    if age := _AGE.fullmatch(text):
        return time.time() - int(age[1]) * _UNIT_SECONDS[age[2]]
    if text in _DAYS_AGO:
        text = str(datetime.now().date() - timedelta(_DAYS_AGO[text]))
    try:
        moment = datetime.fromisoformat(text)
        if end and len(text) <= _DATE_CHARS:
            moment += timedelta(days=1, microseconds=-1)
        return moment.timestamp()
    except (ValueError, OverflowError):
        raise ForewordError(
            f"{text!r} is not a time; write it like 2026-03-01, 2026-03-01T14:30, 12h or 7d"
        ) from None


def iso(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S}Z"


def local(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}"


def day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
