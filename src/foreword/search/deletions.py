"""The rows that were deleted, noted in a file until their words and vectors are off the disk."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from foreword.core.paths import private_folder

FILE_NAME = "stale"


class Deletions(NamedTuple):
    ids: Sequence[int] = ()  # in order
    any_row: bool = False  # whether others may have gone, or changed their labels
    size: int = 0  # of the file, which only grows

    def reach(self, after: int, last: int) -> bool:
        """Whether a row with an id above `after`, and up to `last`, may be among them."""
        return self.any_row or bisect(self.ids, after) < bisect(self.ids, last)


def note(folder: Path, ids: Iterable[int] | None) -> None:
    with (private_folder(folder) / FILE_NAME).open("a") as file:
        file.write(f" {'.' if ids is None else ' '.join(map(str, ids))} ")


def read(folder: Path) -> Deletions:
    try:
        data = (folder / FILE_NAME).read_bytes()
    except FileNotFoundError:
        return Deletions()
    ids = sorted(int(word) for word in data.split() if word.isdigit())
    return Deletions(ids, not all(map(bytes.isdigit, data.split())), len(data))


def clear(folder: Path, done: Deletions) -> None:
    """Unless more were noted meanwhile. The caller keeps other writers out."""
    if (folder / FILE_NAME).stat().st_size == done.size:
        (folder / FILE_NAME).unlink()
