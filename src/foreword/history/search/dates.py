"""The period that a query names, such as "yesterday", "in May" or "2026-03-14"."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split())
_ORDINAL = "(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# A month's name alone is too often another word.
_DATES = [
    re.compile(rf"\b{pattern}\b", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        rf"(?P<day>\d\d?){_ORDINAL} (?:of )?(?P<month>{_MONTH})(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH}) (?P<day>\d\d?){_ORDINAL}(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH}),? (?:of )?{_YEAR}",
        rf"(?:in|during|of|last|early|late|mid)[ -](?P<month>{_MONTH})",
    )
]
# How many days before today each begins, and how many it lasts.
_RELATIVE = {"today": (0, 1), "yesterday": (1, 1), "this week": (7, 8), "last week": (14, 14)}
_RELATIVE_WORDS = re.compile(rf"\b(?:{'|'.join(_RELATIVE)})\b")
# What happened on a day is often told on one of the next.
AFTERMATH_SECONDS = 7 * 86_400


class Period(NamedTuple):
    start: float
    end: float

    def nearness(self, time: float) -> float:
        if self.start <= time < self.end:
            return 1
        return 0.5 if self.end <= time < self.end + AFTERMATH_SECONDS else 0


def named_in(query: str, latest: float) -> Period | None:
    """In local time. A date with no year is the last such date up to `latest`."""
    for pattern in _DATES:
        if match := pattern.search(query):
            try:
                return _calendar_period(match.groupdict(), datetime.fromtimestamp(latest))
            except (ValueError, OverflowError):  # such as "31 February"
                return None
    if match := _RELATIVE_WORDS.search(query.lower()):
        back, days = _RELATIVE[match[0]]
        start = datetime.now().replace(hour=0, minute=0, second=0) - timedelta(back)
        return Period(start.timestamp(), (start + timedelta(days)).timestamp())
    return None


def _calendar_period(parts: dict[str, str], latest: datetime) -> Period:
    month = _MONTH_NUMBERS.get(parts["month"][:3].lower()) or int(parts["month"])
    day = int(parts.get("day") or 1)
    year = int(parts.get("year") or latest.year - ((month, day) > (latest.month, latest.day)))
    start = datetime(year, month, day)
    end = start + timedelta(1) if parts.get("day") else (start + timedelta(31)).replace(day=1)
    return Period(start.timestamp(), end.timestamp())
