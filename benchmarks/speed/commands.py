"""Every command, MCP tool and route of the page, with whatever has been stored so far."""

import itertools
import json
import subprocess

import httpx2
from support.page import serving_page
from support.user import BIN

from benchmarks.speed.timing import compare

RUNS = 9
SLOW_RUNS = 3


def measure(user, prompts) -> None:
    queries = (" ".join(prompt.split()[:8]) for prompt in prompts)
    sessions = [row["session"] for row in user.json("history", "list", "--limit", "9")["sessions"]]
    session = sessions.pop()
    commands(user, queries, session, iter(sessions))
    user.wait_until_idle()
    tools(user, queries, session)
    user.wait_until_idle()
    routes(user, queries, session)


def commands(user, queries, session, spare_sessions) -> None:
    def time(words, arguments=tuple, runs=RUNS, before=None):
        compare(f"`{words}`", lambda: user.run(*words.split(), *arguments()), runs, before)

    for words in ("search", "recall", "history search", "memory search", "remember"):
        time(words, lambda: ["--", next(queries)])
    time("history show", lambda: ["--", session])
    for words in ("history list", "memory list", "project list", "status", "stats", "index"):
        time(words)
    ids = [memory["id"] for memory in user.json("memory", "list")["results"]]
    for verb in ("pin", "unpin", "reject", "approve", "history"):
        time(f"memory {verb}", lambda: [ids[0]])
    time("memory edit", lambda: ["--", ids[0], next(queries)])
    time("memory forget", lambda: [ids.pop()], SLOW_RUNS)
    time("history forget", lambda: ["--", next(spare_sessions)], SLOW_RUNS)
    time("project rename", lambda: ["django"])
    for words in ("pause", "resume", "export", "doctor"):
        time(words, runs=SLOW_RUNS)
    time("uninstall", runs=SLOW_RUNS, before=lambda: user.run("install", "claude-code"))
    time("install claude-code", runs=SLOW_RUNS, before=lambda: user.run("uninstall"))
    time("stop", runs=SLOW_RUNS, before=lambda: user.run("index"))
    user.prompt(next(queries))


def tools(user, queries, session) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BIN / "foreword", "mcp"], cwd=user.cwd, env=user.env, **pipes) as server:
        numbers = itertools.count()

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()

        def ask(method, **params):
            send(id=next(numbers), method=method, params=params)
            result = json.loads(server.stdout.readline())["result"]
            assert not result.get("isError"), result

        def time(name, arguments, runs=30):
            call = lambda: ask("tools/call", name=name, arguments=arguments())  # noqa: E731
            compare(f"MCP `{name}`", call, runs)

        about = {"name": "benchmark", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        send(method="notifications/initialized")
        for name in ("search_code", "search_history", "search_memories"):
            time(name, lambda: {"query": next(queries)})
        time("find_related", lambda: {"file_path": "django/utils/text.py", "line": 100})
        time("read_history", lambda: {"session": session})
        time("add_memory", lambda: {"content": next(queries)})
        time("list_memories", dict)
        listed = user.json("memory", "list")["results"]
        ids = [memory["id"] for memory in listed if memory["standing"] == "note"]  # the agent's own
        time("get_memory", lambda: {"memory_id": ids[0]})
        time("update_memory", lambda: {"memory_id": ids[0], "content": next(queries)}, RUNS)
        time("delete_memory", lambda: {"memory_id": ids.pop()}, SLOW_RUNS)


def routes(user, queries, session) -> None:
    """Those that change a memory do what the commands above do."""
    cases = {
        "history.sessions": lambda: {"limit": 50},
        "history.show": lambda: {"session": session},
        "history.search": lambda: {"query": next(queries)},
        "memory.listing": dict,
        "recall.preview": lambda: {"prompt": next(queries)},
        "stats.summary": dict,
        "stats.of_session": lambda: {"session": session, "host": "claude-code"},
        "status.report": dict,
    }
    with serving_page(user) as url, httpx2.Client(trust_env=False) as web:
        web.get(url)
        for name, arguments in cases.items():
            compare(
                f"page `{name}`",
                lambda n=name, a=arguments: web.post(f"{url}api/{n}", json=a()).raise_for_status(),
            )
