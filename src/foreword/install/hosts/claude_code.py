"""Foreword's entries in Claude Code's settings."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from foreword.core.health import Check
from foreword.hosts.claude_code import HOST, config_folder, subagents
from foreword.hosts.common.fields import folder_from, user_home
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Hooks, Server
from foreword.install.spec import SettingsFile, Setup, Target

LINUX_POLICY_FOLDER = Path("/etc/claude-code")
MACOS_POLICY_FOLDER = Path("/Library/Application Support/ClaudeCode")

# All are synchronous: an asynchronous hook is lost when `claude -p` exits.
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "SessionEnd",
)


def setup(target: Target) -> Setup:
    command = launcher.sourcing_command(target.data_folder, HOST)
    handler = {"type": "command", "command": command, "timeout": spec.TIMEOUT_SECONDS}
    matchers = {"PreToolUse": "|".join(subagents.TOOLS)}
    hooks = Hooks(dict.fromkeys(EVENTS, handler), launcher.marker(HOST), matchers)
    server = Server(("mcpServers", spec.NAME), {"type": "stdio", **target.mcp_server})

    folder = config_folder(target.env)
    shared, personal = (target.root / ".claude" / f"settings{s}.json" for s in ("", ".local"))
    if target.is_project:
        settings, servers = personal, target.root / ".mcp.json"
    else:
        settings = folder / "settings.json"
        servers = (
            folder_from(target.env, "CLAUDE_CONFIG_DIR", user_home(target.env)) / ".claude.json"
        )
    ours = SettingsFile(settings, Syntax.JSON, [hooks])
    others = [SettingsFile(path, Syntax.JSON) for path in (shared, personal) if path != settings]

    def blockers() -> list[Check]:
        found = list(_forbidden_by_policy(target.env))
        if ours.get("disableAllHooks") is True:
            detail = f"{settings} turns off all hooks"
            found.append(Check(HOST, "fault", detail, "remove disableAllHooks"))
        return found

    approval = ["Claude Code asks once whether to use the project's MCP server."]
    return Setup(
        title="Claude Code",
        program="claude",
        folder=folder,
        files=[ours, SettingsFile(servers, Syntax.JSON, [server]), *others],
        sample=spec.prompt_payload("UserPromptSubmit"),
        steps=["Start a new session.", *(approval if target.is_project else [])],
        blockers=blockers,
        merges_hooks=True,
        major_versions=(2,),
    )


def _forbidden_by_policy(env: Mapping[str, str]) -> Iterator[Check]:
    usual = MACOS_POLICY_FOLDER if sys.platform == "darwin" else LINUX_POLICY_FOLDER
    folder = folder_from(env, "CLAUDE_CODE_MANAGED_SETTINGS_PATH", usual)
    # A later file overrides an earlier one. The last is the copy of an organisation's settings.
    paths = [
        folder / "managed-settings.json",
        *sorted(folder.glob("managed-settings.d/[!.]*.json")),
        config_folder(env) / "remote-settings.json",
    ]
    settings = {
        key: (value, path)
        for path in paths
        for key, value in spec.policy(path, Syntax.JSON).items()
    }
    for key, (value, path) in settings.items():
        if key in ("allowManagedHooksOnly", "disableAllHooks") and value is True:
            detail = f"{path} sets {key}, so Claude Code skips our hooks"
            yield Check(HOST, "fault", detail, spec.ASK_ADMINISTRATOR)
