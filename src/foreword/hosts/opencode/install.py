"""Foreword's plugin for OpenCode, and its entry in OpenCode's settings."""

from contextlib import suppress
from pathlib import Path

from foreword.errors import ForewordError
from foreword.hosts.fields import Json, folder_from, user_home
from foreword.hosts.opencode import HOST
from foreword.hosts.setup import entries, launcher
from foreword.hosts.setup.documents import Syntax
from foreword.hosts.setup.entries import NAME, Place, Server, SettingsFile, Setup


def setup(place: Place) -> Setup:
    usual = folder_from(place.env, "XDG_CONFIG_HOME", user_home(place.env) / ".config") / "opencode"
    own_folder = folder_from(place.env, "OPENCODE_CONFIG_DIR", usual)
    folder = place.root / ".opencode" if place.is_project else own_folder
    names = (folder / "opencode.json", folder / "opencode.jsonc")
    server = {
        "type": "local",
        "command": [launcher.python(), *entries.MCP_ARGUMENTS],
        "environment": place.mcp_env,
    }
    present = [path for path in names if path.is_file()]
    settings = next(filter(_has_our_server, present), (present or names)[0])
    source = Path(__file__).with_name("relay.js")
    relay = launcher.relay(source, place.data_folder, HOST.name, entries.TIMEOUT_SECONDS)
    return Setup(
        title="OpenCode",
        program="opencode",
        folder=own_folder,
        files=[SettingsFile(settings, Syntax.JSONC, [Server(("mcp", NAME), server)])],
        sample=_sample,
        own_files={folder / "plugins" / f"{NAME}.js": relay},
        steps=["Restart OpenCode."],
    )


def _has_our_server(path: Path) -> bool:
    with suppress(ForewordError):
        return bool(SettingsFile(path, Syntax.JSONC).get("mcp", NAME))
    return False


def _sample(prompt: str, folder: str) -> Json:
    parts = [{"type": "text", "text": prompt}]
    return {"hook": "chat.message", "directory": folder, "output": {"parts": parts}}
