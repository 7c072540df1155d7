"""A host's settings files, one overriding another, and the switches in them that stop hooks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foreword.core.health import Check
from foreword.errors import ForewordError
from foreword.install.config_files import Syntax
from foreword.install.spec import SettingsFile

ASK_ADMINISTRATOR = "ask your administrator to allow your own hooks"


@dataclass(frozen=True)
class Layers:
    host: str
    syntax: Syntax
    paths: list[Path]  # an earlier file overrides a later one

    def values(self, *keys: str) -> Iterator[tuple[Path, Any]]:
        """From the files that set it. One that cannot be read sets nothing."""
        for path in self.paths:
            with suppress(ForewordError):
                if (value := SettingsFile(path, self.syntax).get(*keys)) is not None:
                    yield path, value

    def get(self, *keys: str) -> Any:
        return next((value for _, value in self.values(*keys)), None)

    def fault_if(self, key: str, is_set_to: bool, cure: str = "") -> list[Check]:
        path, value = next(self.values(*key.split(".")), (None, None))
        if value is not is_set_to:
            return []
        detail = f"{path} sets {key} to {str(value).lower()}, so Foreword's hooks are skipped"
        return [Check(self.host, "fault", detail, cure or f"remove {key} from that file")]
