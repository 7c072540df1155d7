"""Commands, MCP tools and the page's routes, with whatever the other parts have stored."""

import itertools
import json
import subprocess

import httpx2
from support.page import serving_page
from support.user import BIN

from benchmarks.speed.timing import compare

RUNS = 15


def measure(user, prompts) -> None:
    short = (" ".join(prompt.split()[:8]) for prompt in prompts)
    session = user.json("history", "list", "--limit", "1")["sessions"][0]["session"]
    commands(user, short, session)
    tools(user, short, session)
    routes(user, short, session)


def commands(user, queries, session) -> None:
    for words in ("search", "recall", "history search", "memory search"):
        compare(f"`{words}`", lambda w=words: user.run(*w.split(), "--", next(queries)), RUNS)
    made = []
    compare("`remember`", lambda: made.append(user.json("remember", "--", next(queries))), RUNS)
    ids = iter([result["id"] for reply in made for result in reply.get("results", [reply])])
    compare("`memory forget`", lambda: user.run("memory", "forget", next(ids)), 5)
    compare("`history show`", lambda: user.run("history", "show", "--", session), RUNS)
    for words in ("history list", "memory list", "status", "stats", "index"):
        compare(f"`{words}`", lambda w=words: user.run(*w.split()), RUNS)
    for words in ("install claude-code", "doctor", "export"):
        compare(f"`{words}`", lambda w=words: user.run(*w.split()), 3)


def tools(user, queries, session) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([BIN / "foreword", "mcp"], cwd=user.cwd, env=user.env, **pipes) as server:
        numbers, replies = itertools.count(), open(server.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

        def ask(method, **params):
            send(id=next(numbers), method=method, params=params)
            result = json.loads(replies.readline())["result"]
            assert not result.get("isError"), result

        about = {"name": "benchmark", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        send(method="notifications/initialized")
        cases = {
            "search_code": lambda: {"query": next(queries)},
            "find_related": lambda: {"file_path": "django/utils/text.py", "line": 100},
            "search_history": lambda: {"query": next(queries)},
            "read_history": lambda: {"session": session},
            "search_memories": lambda: {"query": next(queries)},
            "list_memories": dict,
            "add_memory": lambda: {"content": next(queries)},
        }
        for name, arguments in cases.items():
            compare(
                f"MCP `{name}`",
                lambda n=name, a=arguments: ask("tools/call", name=n, arguments=a()),
            )


def routes(user, queries, session) -> None:
    cases = {
        "history.sessions": lambda: {"limit": 50},
        "history.show": lambda: {"session": session},
        "history.search": lambda: {"query": next(queries)},
        "memory.listing": dict,
        "recall.preview": lambda: {"prompt": next(queries)},
        "stats.summary": dict,
    }
    with serving_page(user) as url, httpx2.Client(trust_env=False) as web:
        web.get(url)
        for name, arguments in cases.items():
            compare(
                f"page `{name}`",
                lambda n=name, a=arguments: web.post(f"{url}api/{n}", json=a()).raise_for_status(),
            )
