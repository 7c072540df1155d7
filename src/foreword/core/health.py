"""What each feature reports to `status` and `doctor`."""

from typing import Literal

from msgspec import Struct

from foreword.errors import ForewordError

# A "summary" for people, and the feature's own figures for `status --json`.
Status = dict[str, object]


class Check(Struct, omit_defaults=True):
    name: str
    state: Literal["ok", "note", "fault"]  # a note is worth knowing but needs no action
    detail: str
    cure: str = ""

    @classmethod
    def fault(cls, name: str, error: ForewordError) -> "Check":
        return cls(name, "fault", error.cause, error.cure)
