from types import ModuleType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import column, select, table

from foreword.search import folder, passages, upkeep
from foreword.search.checksums import code_checksum
from foreword.search.index import Index
from foreword.search.source import Filter, Row, Source
from foreword.search.vectors import view as views
from foreword.search.vectors.file import VectorFile, path_for
from foreword.search.words import shards
from foreword.storage.database import Store

notes = table("notes", *map(column, ("id", "text", "scope", "team", "kind", "time")))
WORDS = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
FILTERS = [
    Filter(),
    Filter(scopes=[1, None]),
    Filter(scopes=["x"], kinds=["a"], not_groups=[2]),
    Filter(groups=[0, 1], since=100, until=300),
    Filter(scopes=[]),
]


def rows(count):
    rng = np.random.default_rng(0)
    for id in range(1, count + 1):
        text = " ".join(rng.choice(WORDS, rng.integers(1, 30)))
        yield Row(id, text, [1, None, "x"][id % 3], id % 5, "ab"[id % 2], float(id))


@given(st.lists(st.sampled_from(["a", "word ", "x" * 300, "\n", ". ", "。", "\n\n"]), max_size=60))
def test_passages_cover_a_text_exactly_and_none_is_long(pieces):
    text = "".join(pieces)
    parts = [text[start:end] for start, end in passages.spans(text)]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= passages.MAX_CHARS


@pytest.mark.parametrize("where", FILTERS)
def test_memory_and_disk_give_the_same_scores(tmp_path, monkeypatch, where):
    store = Store(tmp_path / "notes.db")
    with store.write() as connection:
        connection.exec_driver_sql("CREATE TABLE notes (id, text, scope, team, kind, time)")
        connection.execute(notes.insert().values(list(rows(400))))
    index = Index(tmp_path, store, Source("notes", lambda: select(notes), frozenset("b")))

    def scores():
        words = index.words()
        return words.search(words.weigh(WORDS[:3], [1]), where, 1000)

    in_memory = scores()
    monkeypatch.setattr(shards, "SHARD_PASSAGES", 150)
    upkeep.catch_up(index)
    assert index.words().tail.size == 0
    assert scores() == pytest.approx(in_memory, rel=1e-4)
    monkeypatch.setattr(folder, "IDLE_SECONDS", -1)
    index.words().segments.searcher.close_if_idle()
    assert scores() == pytest.approx(in_memory, rel=1e-4)
    assert bool(in_memory) == (where.scopes != [])
    prose = index.words().prose
    found = index.passages(prose.best(WORDS[0], Filter(), 1000)).values()
    assert {passage.row.kind for passage in found} == {"a"}
    assert prose.size == 200
    store.close()


def test_deleting_writes_only_the_shards_that_had_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_PASSAGES", 100)
    store = Store(tmp_path / "notes.db")
    with store.write() as connection:
        connection.exec_driver_sql("CREATE TABLE notes (id, text, scope, team, kind, time)")
        connection.execute(notes.insert().values([r._replace(text=f"{r.id}") for r in rows(450)]))
    index = Index(tmp_path, store, Source("notes", lambda: select(notes)))
    upkeep.catch_up(index)
    left = set(range(1, 451))
    for gone, kept in ([150], 4), ([450], 4), (range(201, 301), 4), (range(390, 450), 2):
        before = index.words().segments.version.manifest
        with store.write() as connection:
            connection.execute(notes.delete().where(notes.c.id.in_(gone)))
            upkeep.mark_deleted(index, gone)
        index = Index(tmp_path, store, index.source)  # as after a crash
        upkeep.catch_up(index)
        on_disk, left = index.words().segments, left - set(gone)
        assert sum(shard in before for shard in on_disk.version.manifest) == kept
        assert [on_disk.frequency(f"{id}") for id in range(451)] == [i in left for i in range(451)]
    store.close()


def test_only_a_change_to_what_code_does_changes_its_checksum(tmp_path):
    def checksum(source):
        module = ModuleType("rules")
        module.__file__ = tmp_path / "rules.py"
        module.__file__.write_text(source)
        return code_checksum(module)

    plain = checksum("def cut(text):\n    return text[:64]\n")
    assert checksum('"A."\n\ndef cut(text):\n    "B."\n    return text[:64]  # C\n') == plain
    assert checksum("def cut(text):\n    return text[:65]\n") != plain


@pytest.mark.parametrize("where", FILTERS)
def test_sign_bits_find_what_an_exact_search_finds(tmp_path, monkeypatch, where):
    monkeypatch.setattr(views, "SMALL_SHARE", 0.3)
    rng = np.random.default_rng(0)
    found = [row.passages()[0] for row in rows(3000)]
    rng.shuffle(order := np.arange(3000))
    values = (rng.normal(size=(3000, 6)) @ rng.normal(size=(6, 200))).astype(np.float32)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    file = VectorFile(path_for(tmp_path, "test-200"))
    for batch in order.reshape(-1, 200):
        file.append([found[at] for at in batch], values[batch])
    view = file.view()

    query = values[7]
    exact = {one.key: value @ query for one, value in zip(found, values, strict=True)}
    allowed = [one.key for one in found if where.allows(one.row)]
    best = sorted(allowed, key=exact.get)[-3:]
    assert view.search(query, where, 3) == pytest.approx({k: exact[k] for k in best}, abs=0.01)
    asked = {one.key: one.row.scope for one in found[::100]}
    expected = {key: exact[key] for key in asked}
    assert view.cosines(query, asked | {5: 1}) == pytest.approx(expected, abs=0.01)
