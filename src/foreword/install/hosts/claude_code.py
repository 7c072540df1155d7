"""Foreword's entries in Claude Code's settings."""

import sys
from pathlib import Path

from foreword.core.health import Check
from foreword.hosts.claude_code import HOST, config_folder, subagents
from foreword.hosts.common.fields import folder_from, user_home
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Hooks, Server
from foreword.install.layers import ASK_ADMINISTRATOR, Layers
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
        policy = _policy(folder)
        own = Layers(HOST, Syntax.JSON, [personal, shared, folder / "settings.json"])
        return [
            *policy.fault_if("allowManagedHooksOnly", True, ASK_ADMINISTRATOR),
            *policy.fault_if("disableAllHooks", True, ASK_ADMINISTRATOR),
            *own.fault_if("disableAllHooks", True),
        ]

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
        oldest_version=(2, 1, 101),  # the first to pass over an event that it does not know
    )


def _policy(own_folder: Path) -> Layers:
    folder = MACOS_POLICY_FOLDER if sys.platform == "darwin" else LINUX_POLICY_FOLDER
    paths = [
        own_folder / "remote-settings.json",  # the copy of an organisation's settings
        *sorted(folder.glob("managed-settings.d/[!.]*.json"), reverse=True),
        folder / "managed-settings.json",
    ]
    return Layers(HOST, Syntax.JSON, paths)
