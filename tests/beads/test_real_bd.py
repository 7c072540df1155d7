import json

import pytest
from support.beads import OLD_HISTORY, search_beads, start, work
from support.dolt import dolt_server

pytestmark = pytest.mark.beads


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with dolt_server(tmp_path_factory.mktemp("mysql")) as port:
        yield str(port)


@pytest.fixture
def bd(user, port, request):
    """A stealth workspace on the server. The folder's name becomes the database's."""
    folder = user.repository(name=request.node.name[5:25].replace("_", "")) / ".beads"
    user.env |= {"BEADS_DOLT_SERVER_HOST": "127.0.0.1", "BEADS_DOLT_SERVER_PORT": port}
    user.env |= {"BEADS_DOLT_AUTO_START": "0"}
    init = ["bd", "init", "--quiet", "--stealth", "--server-port", port]
    user.execute(init, env={"BEADS_DIR": str(folder)})
    return lambda *arguments: user.execute(["bd", *arguments]).stdout.strip()


def test_briefing_and_search(user, bd):
    working, pinned, ready = (bd("q", title) for title in ("Port parser", "No vendor", "Add docs"))
    blocked = bd("q", "Release")
    bd("update", working, "--status", "in_progress")
    bd("update", pinned, "--status", "pinned")
    bd("dep", "add", blocked, ready)
    bd("remember", "Lint before pushing")
    block = start(user, "s1")
    for expected in f"{working} (in progress", f"{pinned} (pinned", f"{ready} (ready":
        assert expected in block
    assert "Lint before pushing" in block and "Core Rules" in block and blocked not in block
    found = search_beads(user, "parser", "lint").stdout
    assert working in found and "Lint before pushing" in found


def test_bd_makes_no_backup_for_our_sake(user, bd):
    with (user.cwd / ".beads" / "config.yaml").open("a") as settings:
        settings.write("\nbackup.enabled: true\n")
    assert "Core Rules" in start(user, "s1")
    assert not (user.cwd / ".beads" / "backup").exists()
    bd("list")
    assert (user.cwd / ".beads" / "backup").exists()


def test_mirrored_traces_are_never_ready_work(user, bd):
    user.configure(beads={"traces": True})
    for prompt in "Speed up the lexer", "Now the tables":
        work(user, prompt, f"Done: {prompt}")
        assert user.settle()["faults"] == []
    assert json.loads(bd("ready", "--json")) == []
    prompts = json.loads(bd("list", "--all", "-l", "trace", "-l", "completed", "--json"))
    assert sorted(prompt["title"] for prompt in prompts) == ["Prompt #1", "Prompt #2"]
    assert len(json.loads(bd("children", prompts[0]["id"], "--json"))) == 3


def test_contextweave_history_is_imported(user, bd):
    records = user.folder / "records.jsonl"
    records.write_text("\n".join(map(json.dumps, reversed(OLD_HISTORY))))
    bd("import", records)
    user.run("import", user.cwd / ".beads")
    messages = user.json("history", "show", "--", "old")["messages"]
    assert [message["role"] for message in messages] == ["user", "tool", "assistant", "user"]


def test_a_shared_workspace_works_where_it_was_made_but_not_yet_in_a_clone(user, port):
    user.repository(name="shared")
    user.env["BEADS_DOLT_AUTO_START"] = "0"
    user.execute(["bd", "init", "--quiet", "--skip-hooks", "--server-port", port])
    issue = user.execute(["bd", "q", "Port parser"]).stdout.strip()
    user.git("add", "-A")
    user.git("commit", "-q", "--allow-empty", "-m", "Add Beads")
    assert issue in start(user, "s1")
    user.git("clone", "-q", ".", "../clone")
    user.cwd = user.folder / "clone"
    assert issue not in start(user, "s2")
    assert user.git("status", "--porcelain", "--ignored") == ""
