"""Foreword's plugin for OpenClaw, and its entries in OpenClaw's settings."""

import json
from pathlib import Path

from foreword import client
from foreword.core.health import Check
from foreword.hosts import openclaw
from foreword.hosts.common.fields import Json, folder_from, strings
from foreword.hosts.openclaw import HOST, config_folder, workspace
from foreword.install import entries, launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Server, Value, find
from foreword.install.layers import Layers
from foreword.install.spec import NAME, SettingsFile, Setup, Target

PACKAGE = {
    "name": NAME,
    "version": "1.0.0",  # of the relay, which an upgrade of Foreword need not change
    "type": "module",
    "openclaw": {"extensions": ["./index.js"]},
}
MANIFEST = {
    "id": NAME,
    "activation": {"onStartup": True},
    "configSchema": {"type": "object"},
    "contracts": {"agentToolResultMiddleware": ["openclaw"]},
}


class Allowed:
    """Where the user lists the plugins that may load, ours joins the list."""

    def add(self, settings: Json) -> None:
        allowed = find(settings, "plugins", "allow")
        if allowed and isinstance(allowed, list) and NAME not in allowed:
            allowed.append(NAME)

    def remove(self, settings: Json) -> None:
        allowed = find(settings, "plugins", "allow")
        # An empty list would allow every plugin.
        if isinstance(allowed, list) and NAME in allowed and len(allowed) > 1:
            allowed.remove(NAME)


class DefaultAgentServer(Server):
    def add(self, settings: Json) -> None:
        if workspace.has_other_agents(settings):
            self.remove(settings)
        else:
            super().add(settings)


def setup(target: Target) -> Setup:
    folder = config_folder(target.env)
    if target.is_project:  # OpenClaw has no settings for one project
        return Setup("OpenClaw", "openclaw", folder, files=[], sample=_sample)

    path = folder_from(target.env, "OPENCLAW_CONFIG_PATH", folder / "openclaw.json")
    default = folder_from(target.env, "OPENCLAW_WORKSPACE_DIR", folder / "workspace")
    in_workspace = [*client.PYTHON_FLAGS, "-m", workspace.__name__, str(path), str(default)]
    server = target.mcp_server | {"args": in_workspace + entries.MCP_ARGUMENTS}
    # Without this access the prompt hook is never called, and nothing says so.
    access = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    ours = SettingsFile(
        path,
        Syntax.JSON5,
        [
            Value(("plugins", "entries", NAME), access),
            Allowed(),
            DefaultAgentServer(("mcp", "servers", NAME), server),
        ],
    )
    source, plugin = Path(openclaw.__file__).with_name("relay.js"), folder / "extensions" / NAME
    relay = launcher.relay(source, target.data_folder, HOST, spec.TIMEOUT_SECONDS)

    def blockers() -> list[Check]:
        settings = Layers(HOST, Syntax.JSON5, [path])
        found = [
            *settings.fault_if("plugins.enabled", False),
            *settings.fault_if(f"plugins.entries.{NAME}.hooks.allowPromptInjection", False),
        ]
        if NAME in strings(ours.get("plugins", "deny")):
            cure = f"take {NAME} out of plugins.deny"
            found.append(Check(HOST, "fault", f"{path} blocks Foreword's plugin", cure))
        if ours.get("$include") or ours.get("plugins", "$include"):
            detail = f"The files that {ours.path} includes were not read"
            found.append(Check(HOST, "note", detail, f"if one has plugins.allow, add {NAME} to it"))
        return found

    return Setup(
        title="OpenClaw",
        program="openclaw",
        folder=folder,
        files=[ours],
        sample=_sample,
        own_files={
            plugin / "index.js": relay,
            plugin / "package.json": json.dumps(PACKAGE, indent=2) + "\n",
            plugin / "openclaw.plugin.json": json.dumps(MANIFEST, indent=2) + "\n",
        },
        steps=[
            "If a Gateway is running, run `openclaw gateway restart`. The project is the agent's"
            " workspace (agents.defaults.workspace), not your shell's folder."
        ],
        blockers=blockers,
    )


def _sample(prompt: str, folder: str) -> Json:
    context = {"workspaceDir": folder, "trigger": "user"}
    return {"hook": "before_prompt_build", "event": {"prompt": prompt}, "ctx": context}
