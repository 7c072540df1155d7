"""`foreword serve` and the MCP memory tools, with 1,000 memories and with 100,000.

    python -m benchmarks.server TEXTS MODEL WORK [--postgres] [--only load|routes|stdio]

TEXTS is a folder of prose (.txt, .md or .py), whose sentences become the memories and the queries.
MODEL is the embedding model's folder. WORK keeps the vectors between runs, which are slow to make.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from support.postgres import Postgres
from support.server import Server
from support.user import User, wait_for

from benchmarks.server import load, routes, stores
from benchmarks.speed.timing import report

SIZES = (1000, 100_000)
PARTS = ("load", "routes", "stdio")
START_SECONDS = 600


@contextmanager
def scratch_user(model: Path) -> Iterator[User]:
    with tempfile.TemporaryDirectory() as folder, closing(User(folder)) as user:
        user.configure(embedding={"model": str(model.absolute())})
        yield user


def measure_server(arguments: argparse.Namespace, texts: list[str], embedder) -> routes.Rows:
    with ExitStack() as stack:
        user = stack.enter_context(scratch_user(arguments.model))
        postgres = stack.enter_context(closing(Postgres())) if arguments.postgres else None
        database = postgres.new_database() if postgres else None
        stores.fill_server(user, database, texts, embedder)
        server = stack.enter_context(closing(Server(user, database=database).launch()))
        api = server.ready(START_SECONDS).admin
        wait_for(lambda: "meaning" in api.get("/healthz").json()["search"], START_SECONDS)
        rows = load.measure(server, postgres, texts) if "load" in arguments.only else {}
        if "routes" in arguments.only:
            rows |= routes.rest(api, texts) | routes.tools_over_http(api, texts)
        return rows


def measure_stdio(model: Path, texts: list[str], embedder) -> routes.Rows:
    with scratch_user(model) as user:
        stores.fill_local(user, texts, embedder)
        user.repository()
        user.run("memory", "search", "load the model")
        wait_for(lambda: not user.json("status")["pending"], START_SECONDS)
        return routes.tools_over_stdio(user, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("texts", "model", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    texts = stores.sentences(arguments.texts, SIZES[-1])
    embedder = stores.remembering(arguments.model, texts, arguments.work)
    columns: list[routes.Rows] = [{} for _ in SIZES]
    for size, column in zip(SIZES, columns, strict=True):
        if {"load", "routes"} & set(arguments.only):
            column |= measure_server(arguments, texts[:size], embedder)
        if "stdio" in arguments.only:
            column |= measure_stdio(arguments.model, texts[:size], embedder)
    report("Median ms, unless named", *(f"{size:,} memories" for size in SIZES))
    report(*["---"] * (len(SIZES) + 1))
    for name in columns[0]:
        report(name, *(f"{column[name]:.{2 if column[name] < 1 else 1}f}" for column in columns))


if __name__ == "__main__":
    main()
