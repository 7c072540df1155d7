"""The log, and the faults that `status` and `doctor` show."""

import logging
import time
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from logging.handlers import RotatingFileHandler
from pathlib import Path

import msgspec

from foreword.core.paths import private_folder, write_atomically
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.settings.folders import expand
from foreword.text.redaction import redact

MAX_LOG_BYTES = 2_000_000
MAX_CAUSE_CHARS = 500
# A fault that has not come back for this long is about something that is no longer tried.
FAULT_LIFE_SECONDS = 7 * 86400


class Fault(msgspec.Struct):
    area: str
    cause: str
    since: float
    last: float


class Log:
    """A fault stands, across processes, until the same area next succeeds."""

    def __init__(self, home: Path, read_only: bool = False) -> None:
        self.path = home / "logs" / "foreword.log"
        self._folder = home / "faults"
        self._read_only = read_only
        self._unwritten: dict[str, Fault] = {}  # the fault may be that the disk is full

    def write(self, stage: str, path: Path | None = None, **fields: object) -> None:
        """Append one JSON line. The caller redacts what the user wrote."""
        if not self._read_only:
            stamp = datetime.now().astimezone().isoformat(timespec="milliseconds")
            with suppress(OSError, UnicodeError):
                line = msgspec.json.encode({"ts": stamp, "stage": stage, **fields}, enc_hook=str)
                _handler(path or self.path).handle(logging.makeLogRecord({"msg": line.decode()}))

    def debug(self, request: Request, stage: str, **data: object) -> None:
        """One line in the debug log, when that is on. Cut text only after redacting it."""
        if request.settings.debug:
            custom = request.settings.debug_log_path
            path = Path(expand(custom, request.user_home)) if custom else None
            clean = {k: request.redact(v) if isinstance(v, str) else v for k, v in data.items()}
            self.write(stage, path, hook="foreword", data=clean)

    @contextmanager
    def guard(self, area: str) -> Iterator[None]:
        """Turn an exception into a fault and carry on; clear the fault when all goes well."""
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            # A panic in a Rust library is a BaseException, and is as much a fault as any other.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            self.fault(area, error)
        else:
            self.clear(area)

    def error(self, stage: str, error: BaseException | str) -> str:
        """Log an error that its caller has already been told about. Returns the cause."""
        cause = _printable(describe(error))[:MAX_CAUSE_CHARS]
        details = {"message": cause}
        if not isinstance(error, str | ForewordError):
            details["stack"] = _printable("".join(traceback.format_tb(error.__traceback__)))
        self.write(_printable(stage), error=details)
        return cause

    def fault(self, area: str, error: BaseException | str) -> None:
        cause = self.error(area, error)
        now = time.time()
        earlier = self.standing(area)
        fault = Fault(_printable(area), cause, earlier.since if earlier else now, now)
        self._unwritten[area] = fault
        if not self._read_only:
            with suppress(OSError):
                private_folder(self._folder)
                write_atomically(_fault_file(self._folder, area), msgspec.json.encode(fault))
                self._unwritten.pop(area, None)

    def clear(self, area: str) -> None:
        self._unwritten.pop(area, None)
        if not self._read_only:
            with suppress(OSError):
                _fault_file(self._folder, area).unlink()

    def standing(self, area: str) -> Fault | None:
        return self._unwritten.get(area) or _read_fault(_fault_file(self._folder, area))

    def faults(self) -> list[Fault]:
        stored = filter(None, map(_read_fault, self._folder.glob("*.json")))
        by_area = {fault.area: fault for fault in stored} | self._unwritten
        oldest = time.time() - FAULT_LIFE_SECONDS
        return [fault for _, fault in sorted(by_area.items()) if fault.last > oldest]


def describe(error: BaseException | str) -> str:
    """One line about an error."""
    text = str(error).strip().partition("\n")[0]
    if isinstance(error, str | ForewordError):
        return text
    if "No space left on device" in text:  # tantivy buries this in a dump of its structures
        return "the disk is full; free some space"
    return f"{type(error).__name__}: {text}"


def _printable(text: str) -> str:
    return redact(text.encode(errors="replace").decode())


@lru_cache(maxsize=256)
def _fault_file(folder: Path, area: str) -> Path:
    return folder / f"{zlib.crc32(area.encode(errors='replace')):08x}.json"


def _read_fault(path: Path) -> Fault | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Fault)
    except (OSError, msgspec.DecodeError):
        return None


@lru_cache(maxsize=8)
def _handler(path: Path) -> logging.Handler:
    private_folder(path.parent)
    path.touch(mode=0o600)
    logging.raiseExceptions = False  # a log that cannot be written must not print instead
    return RotatingFileHandler(path, maxBytes=MAX_LOG_BYTES, backupCount=2, encoding="utf-8")
