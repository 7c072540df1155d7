"""Foreword's entries in Gemini CLI's settings."""

from foreword.core.health import Check
from foreword.hosts.common.fields import strings
from foreword.hosts.gemini import HOST, config_folder
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Hooks, Server
from foreword.install.spec import SettingsFile, Setup, Target

# Not PreCompress, which fires before every request whether or not anything is compressed.
EVENTS = ("SessionStart", "BeforeAgent", "BeforeModel", "AfterTool", "AfterAgent", "SessionEnd")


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

    def blockers() -> list[Check]:
        disabled = strings(ours.get("hooksConfig", "disabled"))
        if ours.get("hooksConfig", "enabled") is not False and spec.NAME not in disabled:
            return []
        return [Check(HOST, "fault", f"{ours.path} turns off our hooks", "fix hooksConfig")]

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
        blockers=blockers,
        merges_hooks=True,
        major_versions=(0,),
    )
