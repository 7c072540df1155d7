"""`history show` gives each tool call as one line, whatever the host calls its tools."""

from support import payloads
from support.sessions import Session


def lines(user, session="s1"):
    return [m["line"] for m in user.json("history", "show", session)["messages"] if "line" in m]


def test_every_host_reads_a_file(user):
    folder = user.repository({"src/cart.py": "total = 0\n"})
    expected = {
        "claude-code": "Read src/cart.py",
        "codex": "Bash cat src/cart.py",
        "gemini": "read_file src/cart.py",
        "openclaw": "read src/cart.py",
        "opencode": "read src/cart.py",
        "copilot": "view src/cart.py",
    }
    for host in expected:
        user.hook(payloads.file_read(host, f"{folder}/src/cart.py", folder, host), host)
    user.settle()
    assert {host: lines(user, host)[0] for host in expected} == expected


def test_the_line_holds_what_the_call_was_about(user):
    folder = user.repository()
    patch = "*** Begin Patch\n*** Add File: a.py\n+a = 1\n*** Delete File: b.py\n*** End Patch"
    calls = {
        "Grep total\\( in src": ("Grep", {"path": f"{folder}/src", "pattern": "total\\("}),
        "glob *.py": ("glob", {"pattern": "*.py", "path": str(folder)}),
        "list_directory src": ("list_directory", {"dir_path": "src"}),
        "Write a.py": ("Write", {"content": "a = 1\n" * 2000, "file_path": f"{folder}/a.py"}),
        "apply_patch a.py, b.py": ("apply_patch", {"command": patch}),
        "Agent Café audit": ("Agent", {"prompt": '"x"\n' * 2000, "description": "Café audit"}),
        "Bash make && make test": ("Bash", {"command": "make &&\n  make test"}),
        "tracker read team: shop, id: 7": ("mcp__tracker__read", {"team": "shop", "id": 7}),
        "spawn_agent Check the tax": ("spawn_agent", {"message": "Check the tax"}),
        "TaskList": ("TaskList", {}),
    }
    session = Session(user)
    for name, arguments in calls.values():
        session.tool(name, arguments, '{"path": "only the output"}')
    assert lines(user) == list(calls)
