"""What an index is made of, and how a search is narrowed."""

import hashlib
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam

from foreword.search import passages
from foreword.storage.database import Store

Label = int | str | None

BATCH_ROWS = 500
# Put before each term of machine output, so that a search of prose alone never reads those.
OUTPUT_PREFIX = "~"


class Source(NamedTuple):
    """Rows whose id only grows and is never reused, and whose text never changes."""

    name: str
    # Selects the fields of `Row`, in order. A module-level function, so that workers can call it.
    select: Callable[[], Any]
    output_kinds: frozenset[str] = frozenset()  # machine output, which gets no vector

    def term_prefix(self, row: "Row") -> str:
        """What stands before each of its terms in an index."""
        return OUTPUT_PREFIX if row.kind in self.output_kinds else ""


class Row(NamedTuple):
    id: int
    text: str
    scope: Label  # such as the project
    group: Label  # such as the session
    kind: Label  # such as the role
    time: float

    @property
    def checksum(self) -> int:
        return self.passages()[0].checksum

    def passages(self) -> list["Passage"]:
        return [
            Passage(passages.key_of(self.id, position), self, start, end)
            for position, (start, end) in enumerate(passages.spans(self.text))
        ]


class Passage(NamedTuple):
    key: int
    row: Row
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.row.text[self.start : self.end]

    @property
    def checksum(self) -> int:
        row = self.row
        return zlib.crc32(f"{row.scope} {row.group} {self.text}".encode(errors="replace"))


class Filter(NamedTuple):
    """None allows any. An empty collection allows nothing."""

    scopes: Collection[Label] | None = None
    groups: Collection[Label] | None = None
    kinds: Collection[Label] | None = None
    not_groups: Collection[Label] = ()
    since: float | None = None
    until: float | None = None  # exclusive

    def allows(self, row: Row) -> bool:
        return (
            (self.scopes is None or row.scope in self.scopes)
            and (self.kinds is None or row.kind in self.kinds)
            and (self.groups is None or row.group in self.groups)
            and row.group not in self.not_groups
            and (self.since is None or row.time >= self.since)
            and (self.until is None or row.time < self.until)
        )


def number(label: Label) -> int:
    """A label as the 64-bit integer that indexes hold."""
    return label if isinstance(label, int) else _hashed(label)


@lru_cache(maxsize=1024)
def _hashed(label: str | None) -> int:
    digest = hashlib.blake2b(repr(label).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


class Rows:
    """Reads a source in short statements, so that no read holds the database's log open."""

    def __init__(self, store: Store, source: Source) -> None:
        self.source = source
        self._store = store
        rows = source.select()
        id_, _, _, _, kind, _ = rows.selected_columns
        later = rows.where(id_ > bindparam("after")).order_by(id_)
        self._batch = later.limit(BATCH_ROWS)
        self._by_id = rows.where(id_.in_(bindparam("ids", expanding=True)))
        self._ids = later.with_only_columns(id_, maintain_column_froms=True)
        self._embedded_ids = self._ids
        if source.output_kinds:
            self._embedded_ids = self._ids.where(kind.not_in(sorted(source.output_kinds)))

    def after(self, row_id: int) -> Iterator[list[Row]]:
        while batch := self._read(self._batch, after=row_id):
            yield batch
            if len(batch) < BATCH_ROWS:
                return
            row_id = batch[-1].id

    def get(self, ids: Iterable[int]) -> list[Row]:
        wanted = list(ids)
        batches = (wanted[at : at + BATCH_ROWS] for at in range(0, len(wanted), BATCH_ROWS))
        return [row for batch in batches for row in self._read(self._by_id, ids=batch)]

    def ids_after(self, row_id: int, limit: int, embedded: bool = False) -> list[int]:
        query = (self._embedded_ids if embedded else self._ids).limit(limit)
        with self._store.read() as connection:
            return list(connection.scalars(query, {"after": row_id}).all())

    def _read(self, query: Executable, **values: object) -> list[Row]:
        with self._store.read() as connection:
            return list(starmap(Row, connection.execute(query, values).all()))
