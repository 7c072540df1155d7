"""Starts the MCP server in the agent's workspace, as OpenClaw's settings name it at that moment.

The server's project is its folder, which would otherwise be the Gateway's. The arguments are the
settings file, the default workspace, and then Python's own arguments for the server.
"""

import os
import sys
from pathlib import Path

from foreword.errors import ForewordError
from foreword.hosts.common.fields import Json, mapping, mappings, string
from foreword.hosts.openclaw.transcript import DEFAULT_AGENT
from foreword.install.config_files import Syntax
from foreword.install.entries import find
from foreword.install.spec import SettingsFile
from foreword.settings.folders import expand


def has_other_agents(settings: Json) -> bool:
    """A server cannot tell which agent calls it, so with others, one could read another's past."""
    return bool(_agents(settings).keys() - {DEFAULT_AGENT})


def _agents(settings: Json) -> Json:
    listed = {
        string(agent.get("id")): agent for agent in mappings(find(settings, "agents", "list"))
    }
    return listed | mapping(find(settings, "agents", "entries"))


def _workspace(settings_path: Path, default: str) -> str:
    settings = SettingsFile(settings_path, Syntax.JSON5).get()
    if has_other_agents(settings):
        raise ForewordError(
            "one MCP server cannot keep OpenClaw's agents apart; run `foreword install openclaw`"
        )
    own, shared = _agents(settings).get(DEFAULT_AGENT), find(settings, "agents", "defaults")
    named = string(find(own, "workspace") or find(shared, "workspace"))
    return expand(named or default, Path.home())


def main(settings_path: str, default: str, *server: str) -> None:
    try:
        workspace = _workspace(Path(settings_path), default)
    except ForewordError as error:
        sys.exit(f"foreword: {error}")
    if os.path.isdir(workspace):  # OpenClaw makes it with the first turn
        os.chdir(workspace)
    os.execv(sys.executable, [sys.executable, *server])


if __name__ == "__main__":
    main(*sys.argv[1:])
