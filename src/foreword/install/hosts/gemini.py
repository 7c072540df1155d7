"""Foreword's entries in Gemini CLI's settings."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from foreword.core.health import Check
from foreword.hosts.common.fields import folder_from, mapping, strings
from foreword.hosts.gemini import HOST, config_folder
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Hooks, Server
from foreword.install.layers import Layers
from foreword.install.spec import SettingsFile, Setup, Target

# Not PreCompress, which fires before every request whether or not anything is compressed.
EVENTS = ("SessionStart", "BeforeAgent", "BeforeModel", "AfterTool", "AfterAgent", "SessionEnd")
LINUX_POLICY = Path("/etc/gemini-cli/settings.json")
MACOS_POLICY = Path("/Library/Application Support/GeminiCli/settings.json")


def setup(target: Target) -> Setup:
    handler = {
        "type": "command",
        "name": spec.NAME,
        "command": launcher.sourcing_command(target.data_folder, HOST),
        "timeout": spec.TIMEOUT_SECONDS * 1000,
    }
    hooks = Hooks(dict.fromkeys(EVENTS, handler), launcher.marker(HOST))
    server = Server(("mcpServers", spec.NAME), target.mcp_server)

    own_folder = config_folder(target.env)
    folder = target.root / ".gemini" if target.is_project else own_folder
    ours = SettingsFile(
        folder / "settings.json", Syntax.COMMENTED, [hooks, server], takes_bom=False
    )
    enablement = SettingsFile(folder / "extensions/extension-enablement.json", Syntax.JSON)

    return Setup(
        title="Gemini CLI",
        program="gemini",
        folder=own_folder,
        files=[ours, enablement],
        sample=spec.prompt_payload("BeforeAgent"),
        peer_folders=[folder / "extensions" / "semble-hooks"],
        steps=[
            "Start a new session. Gemini CLI runs hooks only in a folder that you trust:"
            ' choose "Trust folder" when it asks, or type /permissions.'
        ],
        blockers=lambda: list(_blockers(target)),
        merges_hooks=True,
        major_versions=(0,),
    )


def _blockers(target: Target) -> Iterator[Check]:
    usual = MACOS_POLICY if sys.platform == "darwin" else LINUX_POLICY
    paths = [
        folder_from(target.env, "GEMINI_CLI_SYSTEM_SETTINGS_PATH", usual),
        target.root / ".gemini" / "settings.json",
        config_folder(target.env) / "settings.json",
    ]
    settings = Layers(HOST, Syntax.COMMENTED, list(dict.fromkeys(paths)))
    yield from settings.fault_if("hooksConfig.enabled", False)
    for path, names in settings.values("hooksConfig", "disabled"):  # the lists add up
        if spec.NAME in strings(names):
            cure = f"take {spec.NAME} out of hooksConfig.disabled"
            yield Check(HOST, "fault", f"{path} turns off Foreword's hooks", cure)
    if settings.get("security", "folderTrust", "enabled") is not False and _is_distrusted(target):
        detail = f"Gemini CLI runs no hooks in {target.root}, which you chose not to trust"
        yield Check(HOST, "fault", detail, "start `gemini` there, and type /permissions")


def _is_distrusted(target: Target) -> bool:
    """Of a folder that no rule covers, Gemini CLI asks. The longest rule that does, decides."""
    if target.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return False
    file = Layers(HOST, Syntax.COMMENTED, [config_folder(target.env) / "trustedFolders.json"])
    rules = mapping(file.get())
    for path in sorted(rules, key=len, reverse=True):
        folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if target.root.is_relative_to(os.path.realpath(folder)):
            return bool(rules[path] == "DO_NOT_TRUST")
    return False
