"""Foreword's file of hooks for GitHub Copilot CLI, and its entry among the MCP servers."""

import json

from foreword.core.health import Check
from foreword.hosts.common.fields import Json, strings
from foreword.hosts.copilot import HOST, config_folder
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Server
from foreword.install.layers import Layers
from foreword.install.spec import NAME, SettingsFile, Setup, Target

# Not preToolUse, where a hook that fails denies the call.
EVENTS = (
    "sessionStart",
    "userPromptSubmitted",
    "postToolUse",
    "postToolUseFailure",
    "agentStop",
    "sessionEnd",
)


def setup(target: Target) -> Setup:
    command = launcher.sourcing_command(target.data_folder, HOST)
    handler = {"type": "command", "bash": command, "timeoutSec": spec.TIMEOUT_SECONDS}
    hooks = {"version": 1, "hooks": {event: [handler] for event in EVENTS}}
    server = Server(("mcpServers", NAME), {"type": "stdio", **target.mcp_server, "tools": ["*"]})

    own_folder, in_project = config_folder(target.env), target.root / ".github"
    folder = in_project if target.is_project else own_folder
    servers = folder / ("mcp.json" if target.is_project else "mcp-config.json")

    def blockers() -> list[Check]:
        settings = [
            place / name
            for place in (in_project / "copilot", target.root / ".claude")
            for name in ("settings.local.json", "settings.json")
        ]
        layers = Layers(HOST, Syntax.JSONC, [*settings, own_folder / "settings.json"])
        return [*layers.fault_if("disableAllHooks", True), *_untrusted(target)]

    return Setup(
        title="Copilot CLI",
        program="copilot",
        folder=own_folder,
        files=[SettingsFile(servers, Syntax.JSON, [server])],
        sample=_sample,
        own_files={folder / "hooks" / f"{NAME}.json": json.dumps(hooks, indent=2) + "\n"},
        steps=["Start a new session."],
        blockers=blockers,
        major_versions=(1,),
    )


def _untrusted(target: Target) -> list[Check]:
    """Only a note: it asks at each start, and can be told to trust a folder for one session."""
    config = Layers(HOST, Syntax.JSONC, [config_folder(target.env) / "config.json"])
    trusted = strings(config.get("trustedFolders"))
    if not target.is_project or any(map(target.root.is_relative_to, trusted)):
        return []
    detail = f"Copilot CLI skips the hooks in {target.root} until you trust that folder"
    return [Check(HOST, "note", detail, "start `copilot` there, and answer yes when it asks")]


def _sample(prompt: str, folder: str) -> Json:
    return {"cwd": folder, "prompt": prompt}
