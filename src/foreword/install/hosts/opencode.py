"""Foreword's plugin for OpenCode, and its entry in OpenCode's settings."""

from pathlib import Path

from foreword.hosts import opencode
from foreword.hosts.common.fields import Json
from foreword.hosts.opencode import HOST, config_folder
from foreword.install import entries, launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Server
from foreword.install.layers import Layers
from foreword.install.spec import NAME, SettingsFile, Setup, Target


def setup(target: Target) -> Setup:
    own_folder = config_folder(target.env)
    folder = target.root / ".opencode" if target.is_project else own_folder
    names = [folder / "opencode.json", folder / "opencode.jsonc"]
    server = {
        "type": "local",
        "command": [launcher.python(), *entries.MCP_ARGUMENTS],
        "environment": target.mcp_env,
    }
    with_ours = (path for path, _ in Layers(HOST, Syntax.JSONC, names).values("mcp", NAME))
    settings = [*with_ours, *filter(Path.is_file, names), *names][0]
    source = Path(opencode.__file__).with_name("relay.js")
    relay = launcher.relay(source, target.data_folder, HOST, spec.TIMEOUT_SECONDS)
    return Setup(
        title="OpenCode",
        program="opencode",
        folder=own_folder,
        files=[SettingsFile(settings, Syntax.JSONC, [Server(("mcp", NAME), server)])],
        sample=_sample,
        own_files={folder / "plugins" / f"{NAME}.js": relay},
        steps=["Restart OpenCode."],
        major_versions=(1, 2),
    )


def _sample(prompt: str, folder: str) -> Json:
    parts = [{"type": "text", "text": prompt}]
    return {"hook": "chat.message", "directory": folder, "output": {"parts": parts}}
