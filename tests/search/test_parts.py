import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import column, select, table

from foreword.search import passages, upkeep, vectors
from foreword.search.index import Index
from foreword.search.source import Filter, Row, Source
from foreword.search.vectors import vector_file
from foreword.search.words import segments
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
    upkeep.catch_up(index)
    assert index.words().tail.size == 0
    assert scores() == pytest.approx(in_memory, rel=1e-4)
    monkeypatch.setattr(segments, "IDLE_SECONDS", -1)
    index.words().segments.close_if_idle()
    assert scores() == pytest.approx(in_memory, rel=1e-4)
    assert bool(in_memory) == (where.scopes != [])
    prose = index.words().prose
    found = index.passages(prose.best(WORDS[0], Filter(), 1000)).values()
    assert {passage.row.kind for passage in found} == {"a"}
    assert prose.size == 200
    store.close()


def test_an_idle_index_that_gained_a_project_is_still_filtered(tmp_path, monkeypatch):
    store = Store(tmp_path / "notes.db")
    ours = [row._replace(scope=1) for row in rows(400)]
    with store.write() as connection:
        connection.exec_driver_sql("CREATE TABLE notes (id, text, scope, team, kind, time)")
        connection.execute(notes.insert().values(ours))
    index = Index(tmp_path, store, Source("notes", lambda: select(notes)))
    upkeep.catch_up(index)
    earlier, weights = index.words().segments, {WORDS[0]: 1.0}
    found = earlier.search(weights, Filter([1]), 1000)
    monkeypatch.setattr(segments, "IDLE_SECONDS", -1)
    earlier.close_if_idle()
    with store.write() as connection:
        theirs = [row._replace(id=row.id + 400, scope=2) for row in ours]
        connection.execute(notes.insert().values(theirs))
    upkeep.catch_up(index)
    assert found and earlier.search(weights, Filter([1]), 1000).keys() == found.keys()
    store.close()


@pytest.mark.parametrize("where", FILTERS)
def test_sign_bits_find_what_an_exact_search_finds(tmp_path, monkeypatch, where):
    monkeypatch.setattr(vectors, "SMALL_SHARE", 0.3)
    rng = np.random.default_rng(0)
    found = [row.passages()[0] for row in rows(3000)]
    rng.shuffle(order := np.arange(3000))
    values = (rng.normal(size=(3000, 6)) @ rng.normal(size=(6, 200))).astype(np.float32)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    path, view = vector_file.file_for(tmp_path, "test-200"), None
    for batch in order.reshape(-1, 200):
        vector_file.append(path, [found[at] for at in batch], values[batch])
        view = vectors.Vectors(path, view)

    query = values[7]
    exact = {one.key: value @ query for one, value in zip(found, values, strict=True)}
    allowed = [one.key for one in found if where.allows(one.row)]
    best = sorted(allowed, key=exact.get)[-3:]
    assert view.search(query, where, 3) == pytest.approx({k: exact[k] for k in best}, abs=0.01)
    asked = {one.key: one.row.scope for one in found[::100]}
    expected = {key: exact[key] for key in asked}
    assert view.cosines(query, asked | {5: 1}) == pytest.approx(expected, abs=0.01)
