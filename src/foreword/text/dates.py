"""Dates as memserv's API writes them."""

from datetime import UTC, datetime


def parse_time(value: object) -> float | None:
    """Seconds since the epoch, or None for what is no ISO 8601 date. No zone means UTC."""
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(value)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        format_time(seconds)  # an offset or rounding can carry it out of the years 1 to 9999
    except (ValueError, OverflowError):
        return None
    return seconds


def format_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")
