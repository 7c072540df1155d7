"""Search by one client and then by 32 at once."""

import http.client
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
from support.postgres import Postgres
from support.server import KEY, Server

QUERIES = 300
CLIENTS = 32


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
        "One client searching": statistics.median(seconds) * 1000,
        "One client searching, p95": statistics.quantiles(seconds, n=20)[-1] * 1000,
        "Share found in ten": statistics.mean(
            t in found for t, found in zip(wanted, hits, strict=True)
        ),
        "32 clients, searches a second": count / (time.perf_counter() - started),
        "32 clients, CPU ms a search": (cpu_seconds(roots) - cpu) / count * 1000,
        "The server, resident MB": roots[0].memory_info().rss / 1e6,
    }
