import json
import subprocess

from support.user import BIN


def test_a_host_that_leaves_before_the_first_reply_is_no_fault(user):
    client = {"name": "tests", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BIN / "foreword", "mcp"], cwd=user.cwd, env=user.env, **pipes) as server:
        server.stdout.close()
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.close()
    assert (server.returncode, user.log()) == (0, "")
