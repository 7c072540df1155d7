"""The hooks of the tools that Foreword replaces, and the settings that carry over from them."""

import re
from pathlib import Path

from msgspec.structs import fields

from foreword.hosts.common.fields import Json, mapping, string, user_home
from foreword.install import config_files
from foreword.install.config_files import Syntax
from foreword.install.entries import drop_handlers, find, handlers_in
from foreword.install.spec import Target
from foreword.settings.folders import expand
from foreword.settings.schema import DaemonSettings, Settings

SEMBLE_HOOKS, MEMSERV, CONTEXTWEAVE = "semble-hooks", "memserv", "ContextWeave"

# Not the word "semble", which Semble's own MCP entry has too.
_COMMANDS = {
    SEMBLE_HOOKS: re.compile(r"\bcode-(?:recall|bootstrap)\.mjs\b"),
    MEMSERV: re.compile(r"\bmem0-(?:recall|capture)\.sh\b"),
    CONTEXTWEAVE: re.compile(r"\.contextweave/"),
}
_PLUGIN = re.compile(r"(?:.*/)?semble-hooks(?:@.*|/)?")
# What semble-hooks' installer writes for OpenClaw, which is no choice of the user's.
_PLUGIN_DEFAULTS = {"topK": 5, "semblePath": "semble", "timeout": 8000}


def take_out(settings: Json) -> set[str]:
    """Remove every peer's entries from a host's settings, and name the peers."""
    found = set()
    for groups in mapping(settings.get("hooks")).values():
        for peer, pattern in _COMMANDS.items():
            theirs = [h for h in handlers_in(groups) if pattern.search(string(h.get("command")))]
            if theirs:
                drop_handlers(groups, theirs)
                found.add(peer)
    plugins = settings.get("plugins")
    places = [settings, plugins, find(plugins, "entries"), find(plugins, "load", "paths")]
    if sum(map(_drop_plugin, places)):
        found.add(SEMBLE_HOOKS)
    return found


def carried_over(peer: str, host_settings: Json, target: Target) -> Json:
    """Foreword's settings that do what the peer was set up to do."""
    if peer == CONTEXTWEAVE:
        return {"beads": {"traces": True}}
    if peer == MEMSERV:
        has_server = target.env.get("MEM0_URL") or find(host_settings, "env", "MEM0_URL")
        return {"remote": {"enabled": True}} if has_server else {}
    plugin = mapping(find(host_settings, "plugins", "entries", SEMBLE_HOOKS, "config"))
    chosen = {key: value for key, value in plugin.items() if _PLUGIN_DEFAULTS.get(key) != value}
    return _known(chosen) | semble_settings(target)


def semble_settings(target: Target) -> Json:
    name = target.env.get("SEMBLE_HOOKS_CONFIG") or ".semble-hooks/config.json"
    path = Path(expand(name, user_home(target.env)))
    return _known(config_files.parse(path, config_files.read(path), Syntax.JSON))


def _known(values: Json) -> Json:
    keys = {field.encode_name for field in (*fields(Settings), *fields(DaemonSettings))} | {
        "projects"
    }
    return {key: value for key, value in values.items() if key in keys}


def _drop_plugin(container: object) -> bool:
    """semble-hooks registers itself as a key, a path, or an object with a name."""
    if not isinstance(container, dict | list):
        return False
    items = list(container)
    theirs = [i for i in items if _PLUGIN.fullmatch(string(mapping(i).get("name", i)))]
    for item in theirs:
        if isinstance(container, dict):
            del container[item]
        else:
            container.remove(item)
    return bool(theirs)
