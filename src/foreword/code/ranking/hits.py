"""What a search returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hit:
    path: str  # from the root of its tree
    lines: tuple[int, int]  # first and last, counted from 1
    score: float  # from 0 to 1
    symbol: str  # the definition that the lines belong to, or ""
    text: str  # those lines, fresh from the disk and not yet redacted
    why: dict[str, float] = field(default_factory=dict)  # each signal's part in the score
    version: str = "-"  # changes with the file's content
    # The number and text of the line that opens the definition, where that is above `lines`.
    signature: tuple[int, str] | None = None
