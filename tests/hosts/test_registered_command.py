"""The command that a host finds in its settings, run as the host runs it."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import payloads
from support.user import User, wait_for

from foreword import client, hosts
from foreword.hosts.gemini.transcript import ACKNOWLEDGEMENT
from foreword.install.launcher import python as python_path

PROMPT = "Why does rotate_lamp in lamp.py turn the wrong way?"
SETTINGS = {
    "claude-code": (".claude/settings.json", "UserPromptSubmit"),
    "codex": (".codex/hooks.json", "UserPromptSubmit"),
    "gemini": (".gemini/settings.json", "BeforeAgent"),
}
NODE = shutil.which("node")
needs_node = pytest.mark.skipif(not NODE, reason="the plugins are JavaScript")


def lamp(mark):
    return {"lamp.py": f"def rotate_lamp(lamp):\n    lamp.angle -= 1\n    return '{mark}'\n"}


@pytest.fixture
def user(tmp_path):
    """One whose paths need quoting."""
    user = User(tmp_path / "Zoë's `my` tools")
    user.repository(lamp("EAST"), name="项目")
    user.run("install", "all")
    yield user
    user.close()


def launcher(user, host):
    return user.data / "hooks" / f"foreword-{host}"


def registered(user, host):
    if host not in SETTINGS:
        return [launcher(user, host)]  # its plugin runs this with no shell
    name, event = SETTINGS[host]
    (group,) = json.loads((user.home / name).read_text())["hooks"][event]
    return [
        shutil.which("sh" if host == "claude-code" else "bash"),
        "-c",
        group["hooks"][0]["command"],
    ]


def run(user, command, payload, **options):
    done = user.execute(command, stdin=json.dumps(payload), **options)
    assert done.stderr == ""
    return done.stdout


def ask(user, host, session="s1", **options):
    payload = payloads.prompt(host, PROMPT, user.cwd, session)
    return run(user, registered(user, host), payload, **options)


def test_each_host_gets_its_own_form_of_reply_and_nothing_more(user):
    user.write({"client.py": "raise SystemExit(2)", "foreword.py": "raise SystemExit(2)"})
    hostile = {"PATH": "/usr/bin:/bin", "PYTHONPATH": str(user.cwd), "PYTHONHOME": "/nowhere"}
    for host in hosts.NAMES:
        reply = json.loads(ask(user, host, env=hostile))
        if host in SETTINGS:
            assert reply.keys() == {"hookSpecificOutput", "systemMessage"}
            reply = reply["hookSpecificOutput"]
            assert reply.pop("hookEventName") == SETTINGS[host][1]
        # None of these is the system prompt, where changing text would spoil the provider's cache.
        key = {"openclaw": "appendContext", "opencode": "context"}.get(host, "additionalContext")
        assert reply.keys() - {"notice"} == {key}
        assert "EAST" in reply[key]
        # A read is neither changed nor approved, though the file has a history by now.
        read = payloads.file_read(host, "lamp.py", user.cwd)
        assert run(user, registered(user, host), read) == ""


def test_the_call_that_starts_a_subagent_is_neither_changed_nor_approved(user):
    call = payloads.prompt("claude-code", "", user.cwd) | {"hook_event_name": "PreToolUse"}
    call |= {"tool_name": "Agent", "tool_input": {"prompt": PROMPT}}
    command = registered(user, "claude-code")
    assert "EAST" in ask(user, "claude-code")
    assert run(user, command, call) == ""
    assert "EAST" in run(
        user, command, call | {"hook_event_name": "SubagentStart", "agent_id": "a"}
    )


def test_sibling_projects_with_names_that_a_host_would_blur(user):
    assert "EAST" in ask(user, "claude-code")
    user.repository(lamp("WEST"), name="工程")
    for host in hosts.NAMES:
        reply = ask(user, host, "s2")
        assert "WEST" in reply
        assert "EAST" not in reply


def test_a_host_that_lacks_the_variable_uses_the_folder_installed_with(user):
    assert "EAST" in ask(user, "codex", env={"HOME": str(user.folder)})
    assert user.daemon()


@pytest.mark.parametrize("python", ["gone", "without Foreword", "exits 2"])
def test_foreword_or_python_is_gone(user, python):
    broken = user.folder / "python"
    if python != "gone":
        run_bare = f'exec "{Path(sys.executable).resolve()}" -S "$@"'
        broken.write_text(
            f"#!/bin/sh\n{'echo no >&2; exit 2' if python == 'exits 2' else run_bare}"
        )
        broken.chmod(0o700)
    for host in hosts.NAMES:
        script = launcher(user, host).read_text().replace(python_path(), "../python")
        launcher(user, host).write_text(script.replace(str(Path(client.__file__).parent), "/gone"))
        assert [ask(user, host), ask(user, host)] == ["", ""]
    causes = [json.loads(line)["error"]["message"] for line in user.log().splitlines()]
    assert len(causes) == len(hosts.NAMES)
    assert "foreword install" in causes[0]


def test_an_upgrade_of_python_moved_the_package(user):
    script = launcher(user, "codex").read_text()
    launcher(user, "codex").write_text(script.replace(str(Path(client.__file__).parent), "/gone"))
    assert "EAST" in ask(user, "codex")
    assert launcher(user, "codex").read_text() == script


def test_a_session_that_is_still_open_after_uninstall(user):
    commands = {host: registered(user, host) for host in SETTINGS}
    assert ask(user, "gemini")
    assert str(user.data) in user.run("uninstall").stdout
    for host, command in commands.items():
        assert run(user, command, payloads.prompt(host, PROMPT, user.cwd)) == ""
    assert not any(launcher(user, host).exists() for host in hosts.NAMES)
    assert user.daemon() is None


def test_geminis_compaction_is_restored_once_even_across_a_restart(user):
    transcript = user.folder / "chat.jsonl"
    transcript.write_bytes(payloads.lines([payloads.header("gemini", user.cwd)]))

    def prompt(text):
        payload = payloads.prompt("gemini", text, user.cwd) | {"transcript_path": str(transcript)}
        return run(user, registered(user, "gemini"), payload)

    assert "restored-context" not in prompt("Keep the keeper's log in Welsh.")
    with transcript.open("ab") as file:
        file.write(payloads.lines([payloads.message("gemini", "assistant", ACKNOWLEDGEMENT, "1")]))
    user.run("stop")
    assert "log in Welsh" in prompt("Go on.")
    assert "restored-context" not in prompt("Go on.")
    user.run("stop")
    assert "restored-context" not in prompt("Go on.")


def test_geminis_first_request_after_a_compaction_has_the_block(user):
    transcript = user.folder / "chat.jsonl"
    transcript.write_bytes(payloads.lines([payloads.header("gemini", user.cwd)]))
    prompt = payloads.prompt("gemini", "Keep the keeper's log in Welsh.", user.cwd)
    prompt["transcript_path"] = str(transcript)
    messages = [{"role": "user", "content": text} for text in ("Summary", ACKNOWLEDGEMENT, "Go")]
    request = prompt | {"hook_event_name": "BeforeModel", "llm_request": {"messages": messages}}
    command = registered(user, "gemini")
    run(user, command, prompt)
    assert run(user, command, request) == ""

    with transcript.open("ab") as file:
        file.write(payloads.lines([payloads.message("gemini", "assistant", ACKNOWLEDGEMENT, "1")]))
    reply = json.loads(run(user, command, request))["hookSpecificOutput"]["llm_request"]
    summary, *rest = reply.pop("messages")
    assert summary["content"].startswith("Summary\n\n<restored-context>")
    assert "log in Welsh" in summary["content"]
    assert (rest, reply) == (messages[1:], {})
    assert run(user, command, request) == ""
    assert "log in Welsh" in run(user, command, prompt | {"prompt": "Go on."})


def test_doctor_runs_the_command_in_the_settings_and_mends_it(user):
    def faults(*flags):
        lines = user.run("doctor", *flags, env={"PATH": "/usr/bin:/bin"}, check=False).stdout
        return [line for line in lines.splitlines() if line.startswith("✗")]

    user.run("uninstall", "codex", "gemini", "openclaw")
    settings = user.home / SETTINGS["claude-code"][0]
    settings.write_text(settings.read_text().replace("[ -r", "exit 2; [ -r"))
    launcher(user, "opencode").unlink()
    found = "\n".join(faults())
    assert "exited with status 2" in found
    assert "opencode hook" in found
    assert faults("--fix") == []
    assert b"lighthouse" not in user.stored_bytes()


def node(user, plugin, script):
    """Run a script with the installed plugin's exports as `plugin`; it prints JSON."""
    module = shutil.copy(user.home / plugin, user.folder / "plugin.mjs")
    program = f"const plugin = await import({json.dumps(module.as_uri())}); {script}"
    return json.loads(user.execute([NODE, "--input-type=module", "-e", program]).stdout)


OPENCLAW = """
const on = {};
const shown = [];
const logger = { info: (line) => shown.push(line) };
plugin.default.register({ on: (name, handler) => (on[name] = handler), logger });
for (const handler of Object.values(on)) await handler(null, undefined);
const ctx = { sessionKey: "k", sessionId: "s1", workspaceDir: process.cwd(), trigger: "user" };
const reply = await on.before_prompt_build({ prompt: PROMPT }, ctx);
console.log(JSON.stringify([...(reply ? [reply.appendContext] : []), ...shown]));
"""
OPENCODE = """
const shown = [];
const client = { tui: { showToast: async ({ body }) => shown.push(body.message) } };
const on = await plugin.Foreword({ directory: process.cwd(), client });
for (const handler of Object.values(on)) await handler(null, undefined);
const parts = [{ id: "p1", type: "text", text: PROMPT }];
await on["chat.message"]({ sessionID: "s1" }, { message: { id: "m1" }, parts });
console.log(JSON.stringify([...parts.slice(1).map((part) => part.text), ...shown]));
"""


OPENCODE_LAUNCH = "await plugin.Foreword({ directory: process.cwd() }); console.log(0);"
OPENCLAW_LAUNCH = """
const on = {};
plugin.default.register({ on: (name, handler) => (on[name] = handler) });
await on.gateway_start({ port: 1 }, { workspaceDir: process.cwd(), config: {} });
console.log(0);
"""


@needs_node
def test_openclaw_puts_messages_of_its_own_after_the_answer(user):
    script = """
    const on = {};
    plugin.default.register({ on: (name, handler) => (on[name] = handler) });
    const messages = [{ role: "assistant", content: "It turns left." }, { role: "custom" }];
    await on.agent_end({ messages }, { sessionId: "s1", workspaceDir: process.cwd() });
    console.log(0);
    """
    node(user, ".openclaw/extensions/foreword/index.js", script)
    user.settle()
    assert "It turns left." in user.run("history", "show", "s1").stdout


@needs_node
def test_openclaw_run_for_one_turn_starts_the_daemon_as_it_loads(user):
    script = 'plugin.default.register({ on() {}, registrationMode: "full" }); console.log(0);'
    node(user, ".openclaw/extensions/foreword/index.js", script)
    wait_for(user.daemon)


@needs_node
@pytest.mark.parametrize(
    ("plugin", "script"),
    [
        (".openclaw/extensions/foreword/index.js", OPENCLAW_LAUNCH),
        (".config/opencode/plugins/foreword.js", OPENCODE_LAUNCH),
    ],
    ids=["openclaw", "opencode"],
)
def test_a_launch_with_no_prompt_builds_the_index_and_records_nothing(user, plugin, script):
    node(user, plugin, script)
    status = user.settle()
    assert status["code"]["summary"].startswith("ready")
    assert status["recording"]["sessions"] == 0


@needs_node
@pytest.mark.parametrize(
    ("host", "plugin", "script"),
    [
        ("openclaw", ".openclaw/extensions/foreword/index.js", OPENCLAW),
        ("opencode", ".config/opencode/plugins/foreword.js", OPENCODE),
    ],
    ids=["openclaw", "opencode"],
)
def test_a_plugin_relays_and_never_throws(user, host, plugin, script):
    script = script.replace("PROMPT", json.dumps(PROMPT))
    context, notice = node(user, plugin, script)
    assert "EAST" in context
    assert notice.startswith("Foreword added lamp.py")
    launcher(user, host).write_text("#!/bin/sh\necho '{ not JSON'")
    assert node(user, plugin, script) == []
    launcher(user, host).unlink()
    assert node(user, plugin, script) == []
