"""Stores of memories, written straight into the tables as if each had been added and embedded."""

import random
import re
import time
import uuid
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sqlalchemy import insert, text
from support.user import User

from foreword.app.wiring import App
from foreword.memory.records import fingerprint
from foreword.search import embedding
from foreword.settings.schema import Embedding
from foreword.storage.tables.memory import memories, memory_events
from foreword.storage.tables.server import served_memories
from foreword.team.server.database import open_store
from foreword.team.server.main import DEFAULT_USER
from foreword.team.server.search.index import open_index
from foreword.team.server.search.pgvectors import GRAPH, PgVectors, install
from foreword.text.embeddings import Embedder

SENTENCE = re.compile(r"[A-Z][a-z]+ [\w ,'`()-]{25,140}\.")


def sentences(folder: Path, count: int) -> list[str]:
    """Where the folder has too few, the rest are made of two halves."""
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in (".txt", ".md", ".py"))
    prose = (" ".join(path.read_text(errors="replace").split()) for path in files if path.is_file())
    real = sorted({found for part in prose for found in SENTENCE.findall(part)})
    chance, made = random.Random(1), dict.fromkeys(real)
    while len(made) < count:
        first, second = (sentence.split() for sentence in chance.sample(real, 2))
        made[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    print(f"{len(real):,} real sentences")
    return chance.sample(list(made), count)


def remembering(model: Path, texts: list[str], work: Path) -> SimpleNamespace:
    """An embedder that answers from a file."""
    real = Embedder(model, Embedding().file)
    path = work / f"{real.identity}-{fingerprint(' '.join(texts))[:12]}.npy"
    if not path.exists():
        work.mkdir(parents=True, exist_ok=True)
        np.save(path, real.encode(texts))
    vectors, position = np.load(path), {sentence: at for at, sentence in enumerate(texts)}
    return SimpleNamespace(
        identity=real.identity,
        dimension=real.dimension,
        encode=lambda wanted: vectors[[position[sentence] for sentence in wanted]],
    )


def fill_local(user: User, texts: list[str], embedder) -> None:
    """The user's own store, with global memories."""
    with closing(App(user.data)) as app:
        index = app.memory_index
        _insert(index.store, "", texts)
        _write_vectors(index, texts, embedder)


def fill_server(user: User, database: str | None, texts: list[str], embedder) -> None:
    with closing(open_store(user.data, {"FOREWORD_DATABASE_URL": database or ""})) as store:
        _insert(store, DEFAULT_USER, texts)
        with store.write() as connection:
            served = [{"memory_id": id, "shared": False} for id in range(1, len(texts) + 1)]
            connection.execute(insert(served_memories), served)
        index = open_index(user.data, store)
        if database is None:
            _write_vectors(index, texts, embedder)
            return
        install(store)
        vectors = PgVectors(index, embedder)
        with store.write() as connection:
            connection.execute(text(f"DROP INDEX {vectors.table}_graph"))  # faster to build at once
            connection.execute(text("ANALYZE"))
        embedding.fill(vectors, lambda: None, in_workers=False)
        with store.write() as connection:
            connection.execute(text("SET LOCAL maintenance_work_mem = '512MB'"))
            connection.execute(text("SET LOCAL max_parallel_maintenance_workers = 0"))
            connection.execute(text(GRAPH.format(table=vectors.table)))
            connection.execute(text("ANALYZE"))


def _write_vectors(index, texts: list[str], embedder) -> None:
    index.folder.mkdir(parents=True, exist_ok=True)
    passages = [row.passages()[0] for batch in index.rows.after(0) for row in batch]
    index.vector_store(embedder).add(passages, embedder.encode(texts))


def _insert(store, user_id: str, texts: list[str]) -> None:
    now = time.time()
    same = {"user_id": user_id, "origin": "user", "pinned": False, "strength": 1}
    same |= {"created_at": now, "said_at": now, "updated_at": now, "metadata": {}}
    rows = [
        same
        | {"uuid": str(uuid.uuid4()), "label": f"m-{id}", "revision": id}
        | {"text": sentence, "fingerprint": fingerprint(sentence)}
        for id, sentence in enumerate(texts, 1)
    ]
    added = {"user_id": user_id, "time": now, "event": "ADD", "note": ""}
    with store.write() as connection:
        connection.execute(insert(memories), rows)
        connection.execute(insert(memory_events), [added | {"memory": r["uuid"]} for r in rows])
