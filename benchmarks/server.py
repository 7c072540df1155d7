"""How `foreword serve` searches with 1,000 memories and with 100,000, and under 32 clients.

    python -m benchmarks.server TEXTS MODEL WORK [--postgres]

TEXTS is a folder of prose (.txt, .md or .py), whose sentences become the memories and the queries.
MODEL is the embedding model's folder. WORK keeps the vectors between runs, which are slow to make.
"""

import argparse
import http.client
import json
import random
import re
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
from sqlalchemy import insert, text
from support.postgres import Postgres
from support.server import KEY, Server
from support.user import User, wait_for

from foreword.memory.records import fingerprint
from foreword.search import records
from foreword.server.database import open_store
from foreword.server.main import DEFAULT_USER
from foreword.server.search.index import open_index
from foreword.server.search.pgvectors import PgVectors, install
from foreword.settings.schema import Embedding
from foreword.storage.tables.memory import memories, memory_events
from foreword.storage.tables.server import served_memories
from foreword.text.embeddings import Embedder

SIZES = (1000, 100_000)
QUERIES = 300
CLIENTS = 32
SENTENCE = re.compile(r"[A-Z][a-z]+ [\w ,'`()-]{25,140}\.")


def sentences(folder: Path) -> list[str]:
    """Where the folder has too few, the rest are made of two halves."""
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in (".txt", ".md", ".py"))
    prose = (" ".join(path.read_text(errors="replace").split()) for path in files if path.is_file())
    real = sorted({found for part in prose for found in SENTENCE.findall(part)})
    chance, made = random.Random(1), dict.fromkeys(real)
    while len(made) < SIZES[-1]:
        first, second = (sentence.split() for sentence in chance.sample(real, 2))
        made[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    print(f"{len(real):,} real sentences")
    return chance.sample(list(made), SIZES[-1])


def fill(user: User, database: str | None, texts: list[str], embedder) -> None:
    """Straight into the tables, as if each had been added and embedded."""
    now, ids = time.time(), range(1, len(texts) + 1)
    same = {"user_id": DEFAULT_USER, "origin": "user", "pinned": False, "strength": 1}
    same |= {"created_at": now, "said_at": now, "updated_at": now, "metadata": {}}
    rows = [
        same
        | {"uuid": str(uuid.uuid4()), "label": f"m-{id}", "revision": id}
        | {"text": sentence, "fingerprint": fingerprint(sentence)}
        for id, sentence in zip(ids, texts, strict=True)
    ]
    added = {"user_id": DEFAULT_USER, "time": now, "event": "ADD", "note": ""}
    with closing(open_store(user.data, {"FOREWORD_DATABASE_URL": database or ""})) as store:
        with store.write() as connection:
            connection.execute(insert(memories), rows)
            connection.execute(insert(memory_events), [added | {"memory": r["uuid"]} for r in rows])
            served = [{"memory_id": id, "shared": False} for id in ids]
            connection.execute(insert(served_memories), served)
        index = open_index(user.data, store)
        if database is None:
            index.folder.mkdir(parents=True)
            passages = [row.passages()[0] for batch in index.rows.after(0) for row in batch]
            path = records.file_for(index.folder, embedder.identity)
            records.append(path, passages, embedder.encode(texts))
            return
        install(store)
        vectors = PgVectors(index, embedder)
        with store.write() as connection:
            vectors.graph.drop(connection)  # it is much faster to build at once
            connection.execute(text("ANALYZE"))
        vectors.fill(lambda: None)
        with store.write() as connection:
            connection.execute(text("SET LOCAL maintenance_work_mem = '512MB'"))
            connection.execute(text("SET LOCAL max_parallel_maintenance_workers = 0"))
            vectors.graph.create(connection)
            connection.execute(text("ANALYZE"))


def search_all(url: str, queries: list[str]) -> list[tuple[float, list[str]]]:
    """The seconds and the hits of each. Any answer but 200 stops the run."""
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    results = []
    with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:
        for query in queries:
            started, body = time.perf_counter(), json.dumps({"query": query}).encode()
            connection.request("POST", "/api/v1/memories/search", body, headers)
            response = connection.getresponse()
            hits = json.load(response)
            assert response.status == 200, hits
            results.append((time.perf_counter() - started, [h["memory"] for h in hits["results"]]))
    return results


def cpu_seconds(roots: list[psutil.Process]) -> float:
    family = [process for root in roots for process in (root, *root.children(recursive=True))]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def measure(server: Server, postgres: Postgres | None, texts: list[str]) -> dict[str, float]:
    """A query is a memory without a third of its words, so that memory should be found."""
    chance = random.Random(2)
    wanted = texts[:QUERIES]
    queries = [" ".join(w for w in t.split() if chance.random() > 1 / 3) for t in wanted]
    roots = [psutil.Process(server.process.pid)]
    if postgres:
        pid = Path(postgres.folder, "postmaster.pid").read_text().split()[0]
        roots.append(psutil.Process(int(pid)))
    search_all(server.url, texts[-100:])
    seconds, hits = zip(*search_all(server.url, queries), strict=True)
    cpu, started = cpu_seconds(roots), time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        batches = [chance.sample(queries, 40) for _ in range(CLIENTS)]
        count = sum(map(len, pool.map(lambda batch: search_all(server.url, batch), batches)))
    return {
        "p50_ms": statistics.median(seconds) * 1000,
        "p95_ms": statistics.quantiles(seconds, n=20)[-1] * 1000,
        "found": statistics.mean(t in found for t, found in zip(wanted, hits, strict=True)),
        "searches_per_second": count / (time.perf_counter() - started),
        "cpu_ms_per_search": (cpu_seconds(roots) - cpu) / count * 1000,
        "server_mb": roots[0].memory_info().rss / 1e6,
    }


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


def run(model: Path, texts: list[str], embedder, on_postgres: bool) -> dict[str, float]:
    with ExitStack() as stack:
        user = User(stack.enter_context(tempfile.TemporaryDirectory()))
        user.configure(embedding={"model": str(model.absolute())})
        postgres = stack.enter_context(closing(Postgres())) if on_postgres else None
        database = postgres.new_database() if postgres else None
        fill(user, database, texts, embedder)
        server = stack.enter_context(closing(Server(user, database=database).launch())).ready(600)
        wait_for(lambda: "meaning" in server.admin.get("/healthz").json()["search"], 600)
        return measure(server, postgres, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("texts", "model", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    texts = sentences(arguments.texts)
    embedder = remembering(arguments.model, texts, arguments.work)
    p95 = []
    for size in SIZES:
        figures = run(arguments.model, texts[:size], embedder, arguments.postgres)
        p95.append(figures["p95_ms"])
        print(f"{size:>7,}", *(f"{k} {v:.2f}" for k, v in figures.items()), sep="  ", flush=True)
    print(f"p95 ratio {p95[-1] / p95[0]:.2f}")


if __name__ == "__main__":
    main()
