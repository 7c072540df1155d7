"""The result of one of `doctor`'s checks."""

from typing import Literal

from msgspec import Struct


class Check(Struct, omit_defaults=True):
    name: str
    state: Literal["ok", "note", "fault"]  # a note is worth knowing but needs no action
    detail: str
    cure: str = ""
