"""The spans of time in which nothing is recorded. They are a file, so they need no database."""

import math
import time
from pathlib import Path

import msgspec

from foreword.core.paths import private_folder, write_atomically
from foreword.errors import ForewordError

Span = tuple[float, float | None]  # the last has no end while recording is paused


def spans(home: Path) -> list[Span]:
    path = f"{home}/pauses.json"
    try:
        with open(path, "rb") as file:
            return msgspec.json.decode(file.read(), type=list[Span])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise ForewordError(
            f"{path} is damaged ({error}); nothing is recorded until you fix or remove it"
        ) from None


def paused_since(home: Path) -> float | None:
    return next((start for start, end in spans(home) if end is None), None)


def covers(paused: list[Span], moment: float) -> bool:
    # A time in whole seconds was rounded down, and may lie anywhere in that second.
    latest = moment + 1 if moment % 1 == 0 else moment
    return any(start <= latest and moment <= (end or math.inf) for start, end in paused)


def pause(home: Path) -> bool:
    """False if recording was paused already."""
    if paused_since(home):
        return False
    _write(home, [*spans(home), (time.time(), None)])
    return True


def resume(home: Path) -> bool:
    """False if recording was not paused."""
    if not paused_since(home):
        return False
    _write(home, [(start, end or time.time()) for start, end in spans(home)])
    return True


def _write(home: Path, paused: list[Span]) -> None:
    write_atomically(private_folder(home) / "pauses.json", msgspec.json.encode(paused))
