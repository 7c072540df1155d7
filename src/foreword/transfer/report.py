"""What an import brought in, and what it could not."""

from dataclasses import dataclass, field


@dataclass
class Report:
    files: int = 0
    sessions: set[tuple[str, str]] = field(default_factory=set)
    messages: int = 0
    memories: int = 0
    unknown_records: int = 0
    broken_records: int = 0
    switched_off: int = 0
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
