"""The median milliseconds of each REST route, and of each memory tool over HTTP and stdio."""

import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
from support.server import Api
from support.user import BIN, User

from benchmarks.speed.timing import seconds

RUNS = 15
STARTS = 5
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}

Rows = dict[str, float]
Ask = Callable[[dict], dict]  # from a JSON-RPC request to its response

_numbers = itertools.count(1)


def rest(api: Api, texts: list[str]) -> Rows:
    queries, ids = _queries(texts), []

    def add_conversation() -> object:
        rule = f"From now on always deploy service{next(_numbers)} from the release branch."
        return api.ok("POST", json={"messages": [{"role": "user", "content": rule}]})

    def bulk(**fields) -> object:
        return api.ok("POST", "/delete_bulk", json=fields)

    return _medians(
        {
            "POST /memories, `content`": lambda: ids.append(api.add(_new(queries), run_id="new")),
            "POST /memories, `messages`": add_conversation,
            "POST /memories/search": lambda: api.hits(next(queries)),
            "search, with a rare `run_id`": lambda: api.hits(next(queries), run_id="new"),
            "search, `keyword`": lambda: api.hits(next(queries), mode="keyword"),
            "search, `keyword` of two letters": lambda: api.hits("qz", mode="keyword"),
            "GET /memories": lambda: api.ok("GET"),
            "list, the last page": lambda: api.ok("GET", params={"offset": len(texts) - 50}),
            "list, with a rare `run_id`": lambda: api.ok("GET", params={"run_id": "new"}),
            "list, with a rare `source`": lambda: api.ok("GET", params={"source": "none"}),
            "GET /memories/ID": lambda: api.ok("GET", f"/{ids[0]}"),
            "PUT /memories/ID": lambda: api.ok(
                "PUT", f"/{ids[0]}", json={"content": _new(queries)}
            ),
            "GET /memories/ID/history": lambda: api.ok("GET", f"/{ids[0]}/history"),
            "POST /memories/delete_bulk, a dry run": lambda: bulk(run_id="new"),
            "DELETE /memories/ID": lambda: api.ok("DELETE", f"/{ids.pop()}"),
            "GET /healthz": lambda: api.get("/healthz").raise_for_status(),
            "GET /metrics": lambda: api.get("/metrics").raise_for_status(),
            "GET /openapi.json": lambda: api.get("/openapi.json").raise_for_status(),
        }
    )


def tools_over_http(api: Api, texts: list[str]) -> Rows:
    headers = {"Accept": "application/json, text/event-stream"}
    return _tools(lambda ask: api.post("/mcp", json=ask, headers=headers).json(), "HTTP", texts)


def tools_over_stdio(user: User, texts: list[str]) -> Rows:
    waits = []
    for _ in range(STARTS):
        started = time.perf_counter()
        with _stdio(user):
            waits.append(time.perf_counter() - started)
    with _stdio(user) as (ask, process):
        rows = _tools(ask, "stdio", texts)
        megabytes = psutil.Process(process.pid).memory_info().rss / 1e6
    return rows | {
        "`foreword mcp`, from its start to its first answer": statistics.median(waits) * 1000,
        "`foreword mcp`, resident MB": megabytes,
    }


@contextmanager
def _stdio(user: User) -> Iterator[tuple[Ask, subprocess.Popen]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "foreword", "mcp"], cwd=user.cwd, env=user.env, **pipes) as server:

        def ask(message: dict) -> dict:
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline()) if "id" in message else {}

        ask(_request("initialize", HELLO))
        ask({"jsonrpc": "2.0", "method": "notifications/initialized"})
        yield ask, server


def _tools(ask: Ask, transport: str, texts: list[str]) -> Rows:
    queries, ids = _queries(texts), []

    def call(name: str, **arguments) -> dict:
        result = ask(_request("tools/call", {"name": name, "arguments": arguments}))["result"]
        assert not result.get("isError"), result
        return result["structuredContent"]

    def add() -> None:
        ids.append(call("add_memory", content=_new(queries))["results"][0]["id"])

    cases = {
        "`add_memory`": add,
        "`search_memories`": lambda: call("search_memories", query=next(queries)),
        "`search_memories`, `keyword`": lambda: call(
            "search_memories", query=next(queries), mode="keyword"
        ),
        "`list_memories`": lambda: call("list_memories"),
        "`get_memory`": lambda: call("get_memory", memory_id=ids[0]),
        "`update_memory`": lambda: call("update_memory", memory_id=ids[0], content=_new(queries)),
        "`delete_memory`": lambda: call("delete_memory", memory_id=ids.pop()),
    }
    return _medians({f"{transport} {name}": case for name, case in cases.items()})


def _request(method: str, params: dict) -> dict:
    return {"jsonrpc": "2.0", "id": next(_numbers), "method": method, "params": params}


def _queries(texts: list[str]) -> Iterator[str]:
    return itertools.cycle(" ".join(text.split()[1:6]) for text in texts)


def _new(queries: Iterator[str]) -> str:
    return f"Ticket T{next(_numbers)}: {next(queries)}, and {next(queries)}"


def _medians(cases: dict[str, Callable[[], object]]) -> Rows:
    return {
        name: statistics.median(seconds(case) for _ in range(RUNS)) * 1000
        for name, case in cases.items()
    }
