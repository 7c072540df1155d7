"""What an update must do: the difference between an index's files and those on the disk."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from foreword.code.disk import files
from foreword.code.disk.files import File, Stamp

# Up to this much takes about as long as starting a worker would.
FEW_FILES = 300
FEW_BYTES = 2_000_000


class Plan(NamedTuple):
    kept: dict[str, File]
    fresh: dict[str, Stamp]  # to be read and indexed
    gone: list[str]  # to be taken out first

    @property
    def is_empty(self) -> bool:
        return not (self.fresh or self.gone)

    @property
    def size(self) -> int:
        return sum(stamp[0] for stamp in self.fresh.values())

    @property
    def is_small(self) -> bool:
        return len(self.fresh) <= FEW_FILES and self.size <= FEW_BYTES

    def redoing(self, paths: Collection[str]) -> "Plan":
        again = {path: self.kept[path].stamp for path in paths if path in self.kept}
        kept = {path: file for path, file in self.kept.items() if path not in again}
        return Plan(kept, self.fresh | again, [*self.gone, *again])


def make_plan(
    root: Path,
    known: Mapping[str, File],
    stamps: Mapping[str, Stamp],
    suspects: Collection[str] = (),
    among: Collection[str] | None = None,
) -> Plan:
    """Content decides, where a stamp has moved or where a suspect's may not have had time to.

    With `among`, every other path is taken to be as `known` has it.
    """
    kept, fresh, gone = dict(known), {}, []
    for path in {**stamps, **known} if among is None else sorted(among):
        file, stamp = known.get(path), stamps.get(path)
        if file and file.stamp == stamp and path not in suspects:
            continue
        if file and stamp and file.stamp[0] == stamp[0] and _digest(root, path) == file.digest:
            kept[path] = File(stamp, file.digest, file.skipped)
            continue
        if file:
            del kept[path]
            gone.append(path)
        if stamp:
            fresh[path] = stamp
    return Plan(kept, fresh, gone)


def _digest(root: Path, path: str) -> bytes:
    data = files.read(root, path)
    return b"" if data is None else files.digest(data)
