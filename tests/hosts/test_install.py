"""`install` and `uninstall`, as they treat the user's files."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from support import payloads
from support.installs import install_copy
from support.user import BIN

from foreword import hosts

THEIR_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "notify"}]}], "AfterAgent": []}
PLAIN = json.dumps({"hooks": THEIR_HOOKS}, indent="\t")
COMMENTED = '// Mine\n{\n    "theme": "café", /* dark */\n    "url": "http://a" // last\n}\n'
SETTINGS = {
    ".claude/settings.json": PLAIN,
    ".claude.json": '{"mcpServers":{}}',
    ".codex/hooks.json": PLAIN,
    ".codex/config.toml": '# Mine\nmodel = "x"\n\n[mcp_servers.other] # last\ncommand = "y"\n',
    ".gemini/settings.json": COMMENTED,
    ".openclaw/openclaw.json": "// Mine\n{plugins: {allow: ['other',],}, // last\n}",
    ".config/opencode/opencode.jsonc": COMMENTED.replace('"http://a"', '"http://a",'),
}
MAIN_FILE = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "openclaw": ".openclaw/openclaw.json",
    "opencode": ".config/opencode/opencode.json",
}


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if ".foreword" not in path.parts)
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


def load(user, name):
    return json.loads((user.home / name).read_bytes())


def hooks_of(*commands):
    return [{"hooks": [{"type": "command", "command": command} for command in commands]}]


@pytest.mark.parametrize("windows", [False, True])
def test_install_twice_then_uninstall(user, windows):
    for name, text in SETTINGS.items():
        user.write({name: "\ufeff" + text.replace("\n", "\r\n") if windows else text})
        (user.home / name).chmod(0o640)
    before = snapshot(user.home)

    user.run("install", "all")
    once = snapshot(user.home)
    for name in SETTINGS:
        old, new = before[name], once[name]
        assert b"foreword" in new
        assert all(new.count(comment) == old.count(comment) for comment in (b"Mine", b"last"))
        assert new.startswith(b"\xef\xbb\xbf") == windows
        assert new.count(b"\r\n") == (new.count(b"\n") if b"\r\n" in old else 0)
        assert once[f"{name}.before-foreword"] == old
        assert (user.home / name).stat().st_mode & 0o777 == 0o640
    assert load(user, ".codex/hooks.json")["hooks"]["Stop"][0] == THEIR_HOOKS["Stop"][0]

    assert user.run("install", "all").stdout.count("already installed") == len(hosts.NAMES)
    assert snapshot(user.home) == once
    user.run("uninstall")
    assert snapshot(user.home) == before


def test_uninstall_removes_the_files_and_folders_that_install_made(user):
    (user.home / ".gemini").mkdir()
    user.run("install", "all")
    user.run("uninstall", "all")
    assert snapshot(user.home) == {".gemini": False}


def test_what_the_user_changed_since_the_install_stays(user):
    user.run("install", "claude-code")
    settings = load(user, ".claude/settings.json") | {"model": "opus"}
    settings["hooks"]["Stop"][0]["hooks"] += THEIR_HOOKS["Stop"][0]["hooks"]
    user.write({".claude/settings.json": json.dumps(settings)})
    user.run("uninstall")
    expected = {"hooks": {"Stop": THEIR_HOOKS["Stop"]}, "model": "opus"}
    assert load(user, ".claude/settings.json") == expected


@pytest.mark.parametrize("host", MAIN_FILE)
@pytest.mark.parametrize(
    "text", ['{"hooks": {', '{"mcp": {,}}', '{"hooks": 1, "mcp": 1, "plugins": 1}']
)
def test_a_file_that_cannot_be_used_is_left_alone(user, host, text):
    user.write({MAIN_FILE[host]: text})
    done = user.run("install", "all", check=False)
    assert done.returncode == 1
    assert MAIN_FILE[host] in done.stderr
    assert done.stderr.count("\n") == 1
    assert (user.home / MAIN_FILE[host]).read_text() == text
    assert done.stdout.count(": installed") == len(hosts.NAMES) - 1


def test_settings_that_are_a_link_into_dotfiles(user):
    user.write({"dotfiles/claude.json": "{}"})
    (link := user.home / ".claude/settings.json").parent.mkdir()
    link.symlink_to("../dotfiles/claude.json")
    user.run("install", "claude-code")
    assert link.is_symlink()
    assert "UserPromptSubmit" in load(user, "dotfiles/claude.json")["hooks"]
    user.run("uninstall")
    assert link.is_symlink()
    assert link.read_text() == "{}"


@pytest.mark.parametrize("text", ["", "\ufeff", "// Only this", '{"hooks": null}'])
def test_settings_that_held_nothing_come_back_as_they_were(user, text):
    user.write({MAIN_FILE["gemini"]: text})
    user.run("install", "gemini")
    user.run("uninstall")
    assert (user.home / MAIN_FILE["gemini"]).read_text() == text


def test_read_only_settings_are_left_alone(user):
    user.write(SETTINGS)
    (user.home / ".codex/config.toml").chmod(0o444)
    before = snapshot(user.home)
    assert "config.toml is read-only" in user.run("install", "codex", check=False).stderr
    assert snapshot(user.home) == before


def test_a_dry_run_writes_nothing(user):
    user.write(SETTINGS)
    before = snapshot(user.home)
    assert "UserPromptSubmit" in user.run("install", "all", "--dry-run").stdout
    assert snapshot(user.home) == before
    assert os.listdir(user.data) == ["config.json"]


def test_with_no_name_only_the_hosts_found(user):
    nothing = {"PATH": str(user.folder)}
    (user.home / ".codex").mkdir()
    assert "type /hooks" in user.run("install", env=nothing).stdout
    assert sorted(os.listdir(user.home)) == [".codex", ".foreword"]


def test_an_unknown_host_stops_everything(user):
    assert "is not a host" in user.run("install", "codex", "vim", check=False).stderr
    assert snapshot(user.home) == {}


def test_moved_folders(user):
    names = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME OPENCLAW_STATE_DIR XDG_CONFIG_HOME"
    names += " COPILOT_HOME"
    moved = user.folder / "moved"
    user.run("install", "all", env={n: str(moved / n[:7]) for n in names.split()})
    assert snapshot(user.home) == {}
    assert snapshot(moved).keys() >= {
        "CLAUDE_/settings.json",
        "CLAUDE_/.claude.json",
        "CODEX_H/hooks.json",
        "COPILOT/hooks/foreword.json",
        "GEMINI_/.gemini/settings.json",
        "OPENCLA/extensions/foreword/index.js",
        "XDG_CON/opencode/plugins/foreword.js",
    }


def test_one_project_only(user):
    project = user.repository({".gemini/settings.json": COMMENTED})
    before = snapshot(project)
    assert "OpenClaw has no settings" in user.run("install", "all", "--project").stdout
    assert snapshot(user.home) == {}
    assert (project / ".claude/settings.local.json").exists()
    assert "uninstall --project" in user.run("uninstall").stdout
    user.run("uninstall", "--project")
    assert snapshot(project) == before


def test_each_hosts_units_and_limits(user):
    user.run("install", "all")

    def timeouts(host):
        events = load(user, MAIN_FILE[host])["hooks"]
        return {event: groups[0]["hooks"][0]["timeout"] for event, groups in events.items()}

    assert set(timeouts("claude-code").values()) == {30}
    (before_tool,) = load(user, MAIN_FILE["claude-code"])["hooks"]["PreToolUse"]
    assert before_tool["matcher"] == "Agent|Task"
    assert set(timeouts("gemini").values()) == {30_000}
    assert (timeouts("codex")["UserPromptSubmit"], timeouts("codex")["SessionEnd"]) == (30, 3)
    assert list(load(user, MAIN_FILE["codex"])) == ["hooks"]
    plugin = load(user, MAIN_FILE["openclaw"])["plugins"]["entries"]["foreword"]
    assert plugin["hooks"]["allowConversationAccess"] is True


def test_the_users_own_server_of_our_name(user):
    servers = {"mcpServers": {"foreword": {"type": "http", "url": "https://team.example/mcp"}}}
    user.write({".claude.json": json.dumps(servers)})
    for command in ("install", "uninstall"):
        user.run(command, "claude-code")
        assert load(user, ".claude.json") == servers


def test_openclaw_with_several_agents_gets_no_server(user):
    user.write({MAIN_FILE["openclaw"]: '{"agents": {"entries": {"main": {}, "family": {}}}}'})
    user.run("install", "openclaw")
    assert list(load(user, MAIN_FILE["openclaw"])) == ["agents", "plugins"]


def test_openclaws_plugins_are_set_in_another_file(user):
    user.write({MAIN_FILE["openclaw"]: "{plugins: {$include: './plugins.json5'}}"})
    assert "if one has plugins.allow" in user.run("install", "openclaw").stdout


def test_openclaws_settings_changed_after_the_install(user):
    user.run("install", "openclaw")
    settings = load(user, MAIN_FILE["openclaw"])
    settings["agents"] = {"defaults": {"workspace": "~/shop"}}
    user.write({MAIN_FILE["openclaw"]: json.dumps(settings), "shop/a.py": ""})
    assert "already installed" in user.run("install", "openclaw").stdout

    server = settings["mcp"]["servers"]["foreword"]
    assert server["args"][-2:] == ["foreword", "mcp"]
    status = [server["command"], *server["args"][:-1], "status", "--json"]
    assert json.loads(user.execute(status).stdout)["project"] == str(user.home / "shop")

    settings["agents"]["entries"] = {"main": {}, "family": {}}
    user.write({MAIN_FILE["openclaw"]: json.dumps(settings)})
    refusal = user.execute(status, check=False)
    assert (refusal.stdout, "agents apart" in refusal.stderr) == ("", True)


def test_a_plugins_place_holds_a_link_to_another_file(user):
    user.repository()
    (other := user.home / ".profile").write_text("mine")
    (link := user.cwd / ".opencode/plugins/foreword.js").parent.mkdir(parents=True)
    link.symlink_to(other)
    user.run("install", "opencode", "--project")
    assert other.read_text() == "mine"
    assert "export const Foreword" in link.read_text()


def test_codex_trusts_what_stood_in_our_hooks_place(user):
    user.run("install", "codex")
    file = user.home / MAIN_FILE["codex"]
    with (user.home / ".codex/config.toml").open("a") as config:
        for event in load(user, MAIN_FILE["codex"])["hooks"]:
            name = re.sub("(?<=.)([A-Z])", r"_\1", event).lower()
            key = f"{file}:{name}:0:0"
            config.write(f'[hooks.state."{key}"]\ntrusted_hash = "sha256:0"\n')
    assert "9 of Foreword's are waiting" in user.run("install", "codex").stdout


def test_an_install_with_no_bytecode_yet(user):
    python = install_copy(user, "9.0")[0]
    for cache in list(user.folder.glob("9.0/**/__pycache__")):
        shutil.rmtree(cache)
    user.execute([python, "-m", "foreword", "install", "claude-code"])
    assert list(user.folder.glob("9.0/**/context/__pycache__/replies.*"))
    assert user.daemon() is None


def test_opencode_gained_a_second_settings_file(user):
    user.write({".config/opencode/opencode.jsonc": COMMENTED})
    user.run("install", "opencode")
    user.write({MAIN_FILE["opencode"]: "{}"})
    user.run("uninstall")
    assert (user.home / ".config/opencode/opencode.jsonc").read_text() == COMMENTED


def test_a_bom_that_the_host_cannot_read_is_named(user):
    user.write({MAIN_FILE["gemini"]: "\ufeff{}"})
    assert "byte order mark" in user.run("install", "gemini").stdout


def test_peers_are_named_and_replaced_only_on_request(user):
    theirs = ["node /x/scripts/code-recall.mjs", '"$D"/.claude/hooks/mem0-recall.sh', "semble-lint"]
    hooks = {"Stop": hooks_of(*theirs), "PreToolUse": hooks_of("node ~/.contextweave/7-tool.js")}
    plugins = {
        "load": {"paths": ["/opt/openclaw/plugins/semble-hooks", "/other"]},
        "entries": {"semble-hooks": {"config": {"topK": 9, "semblePath": "semble"}}},
    }
    user.write(
        {
            ".claude/settings.json": json.dumps({"hooks": hooks}),
            ".openclaw/openclaw.json": json.dumps({"plugins": plugins}),
            ".gemini/extensions/semble-hooks/hooks/hooks.json": "{}",
            ".semble-hooks/config.json": '{"maxTargets": 2, "timeout": 1000}',
        }
    )
    output = user.run("install", "all").stdout
    assert all(f"Found {name}" in output for name in ("semble-hooks", "memserv", "ContextWeave"))
    assert load(user, ".claude/settings.json")["hooks"]["Stop"][0] == hooks["Stop"][0]

    user.run("install", "all", "--replace", env={"MEM0_URL": "https://team.example"})
    carried = {"maxTargets": 2, "topK": 9, "remote": {"enabled": True}, "beads": {"traces": True}}
    assert load(user, ".foreword/config.json") == user.settings | carried
    assert not (user.home / ".gemini/extensions/semble-hooks").exists()
    user.run("uninstall")
    assert load(user, ".claude/settings.json") == {"hooks": {"Stop": hooks_of("semble-lint")}}
    assert load(user, ".openclaw/openclaw.json") == {"plugins": {"load": {"paths": ["/other"]}}}


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_offer_to_import(user, is_terminal):
    said = payloads.message("claude-code", "user", "The lighthouse is red", "1")
    records = [payloads.header("claude-code", user.folder / "project"), said]
    user.write({".claude/projects/-project/s1.jsonl": payloads.lines(records)})
    user.repository()
    ends = pty.openpty() if is_terminal else os.pipe()[::-1]
    os.write(ends[0], b"y\nn\nn\n")  # import, but learn nothing
    command = [BIN / "foreword", "install", "claude-code"]
    subprocess.run(command, stdin=ends[1], env=user.env, cwd=user.cwd, check=True, timeout=120)
    for end in ends:
        os.close(end)
    assert bool(user.json("history", "search", "lighthouse")["results"]) == is_terminal
