"""Foreword's file of hooks for GitHub Copilot CLI, and its entry among the MCP servers."""

import json

from foreword.core.health import Check
from foreword.hosts.common.fields import Json
from foreword.hosts.copilot import HOST, config_folder
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Server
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
    settings = [
        SettingsFile(path, Syntax.JSONC)
        for path in (
            in_project / "copilot" / "settings.local.json",
            in_project / "copilot" / "settings.json",
            own_folder / "settings.json",
        )
    ]

    def blockers() -> list[Check]:
        for file in settings:  # the first that says anything decides
            if (is_off := file.get("disableAllHooks")) is not None:
                detail = f"{file.path} turns off all hooks"
                return [Check(HOST, "fault", detail, "remove disableAllHooks")] if is_off else []
        return []

    trust = ["Copilot CLI runs a project's hooks only in a folder that you trust."]
    return Setup(
        title="Copilot CLI",
        program="copilot",
        folder=own_folder,
        files=[SettingsFile(servers, Syntax.JSON, [server])],
        sample=_sample,
        own_files={folder / "hooks" / f"{NAME}.json": json.dumps(hooks, indent=2) + "\n"},
        steps=["Start a new session.", *(trust if target.is_project else [])],
        blockers=blockers,
        major_versions=(1,),
    )


def _sample(prompt: str, folder: str) -> Json:
    return {"cwd": folder, "prompt": prompt}
