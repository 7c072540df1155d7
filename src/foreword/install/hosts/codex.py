"""Foreword's entries in Codex's settings, and whether Codex trusts them."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from foreword.core.health import Check
from foreword.hosts.codex import HOST, config_folder
from foreword.hosts.common.fields import Json, mapping, mappings, user_home
from foreword.install import launcher, spec
from foreword.install.config_files import Syntax
from foreword.install.entries import Hooks, Server
from foreword.install.layers import ASK_ADMINISTRATOR, Layers
from foreword.install.spec import SettingsFile, Setup, Target

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "Stop",
    "SubagentStart",
    "SubagentStop",
    "PostCompact",
)
CLOSING_EVENTS = ("Interrupt", "SessionEnd")
CLOSING_SECONDS = 3  # Codex allows these no more
REQUIREMENTS = Path("/etc/codex/requirements.toml")  # an administrator's, on macOS too

TRUST = "start `codex`, type /hooks, and trust each hook whose command has `foreword-codex` in it"


def setup(target: Target) -> Setup:
    handler = {"type": "command", "command": launcher.command(target.data_folder, HOST)}
    hooks = Hooks(
        dict.fromkeys(EVENTS, handler | {"timeout": spec.TIMEOUT_SECONDS})
        | dict.fromkeys(CLOSING_EVENTS, handler | {"timeout": CLOSING_SECONDS}),
        launcher.marker(HOST),
    )
    # Passed on by name, so that a memory forgotten through MCP leaves a team's server at once.
    passed_on = {"env_vars": ["MEM0_URL", "MEM0_API_KEY"]}
    server = Server(("mcp_servers", spec.NAME), target.mcp_server | passed_on)

    own_folder = config_folder(target.env)
    folder = target.root / ".codex" if target.is_project else own_folder
    hooks_file = SettingsFile(folder / "hooks.json", Syntax.JSON, [hooks], takes_bom=False)
    files = [hooks_file, SettingsFile(folder / "config.toml", Syntax.TOML, [server])]
    steps = ["Start a new session."]
    if target.is_project:
        steps.insert(0, "Codex reads a project's settings only once you have trusted its folder.")
    else:
        marketplace = user_home(target.env) / "local-marketplace/.agents/plugins/marketplace.json"
        files.append(SettingsFile(marketplace, Syntax.JSON))

    def blockers() -> list[Check]:
        config = SettingsFile(own_folder / "config.toml", Syntax.TOML)
        return [*_switched_off(config, hooks_file), *_untrusted(config, hooks_file, hooks)]

    return Setup(
        title="Codex",
        program="codex",
        folder=own_folder,
        files=files,
        sample=spec.prompt_payload("UserPromptSubmit"),
        steps=steps,
        after_removal="Codex ties trust to a hook's position, so check your other hooks in /hooks.",
        blockers=blockers,
        major_versions=(0,),
    )


def _switched_off(config: SettingsFile, file: SettingsFile) -> Iterator[Check]:
    policy = Layers(HOST, Syntax.TOML, [REQUIREMENTS])
    yield from policy.fault_if("allow_managed_hooks_only", True, ASK_ADMINISTRATOR)
    yield from policy.fault_if("features.hooks", False, ASK_ADMINISTRATOR)
    yield from Layers(HOST, Syntax.TOML, [config.path]).fault_if("features.hooks", False)
    for key in sorted(file.get().keys() - {"hooks", "description"}):
        detail = f"Codex skips all of {file.path}, as it does not know the key {key}"
        yield Check(HOST, "fault", detail, f"remove {key} from that file")


def _untrusted(config: SettingsFile, file: SettingsFile, hooks: Hooks) -> Iterator[Check]:
    """Also where `codex` is not on PATH: its app and its editor extension read the same files."""
    states = mapping(config.get("hooks", "state"))
    waiting = disabled = 0
    for keys, digest in _trust_needed(file, hooks):
        own = [mapping(states.get(key)) for key in keys]
        waiting += all(state.get("trusted_hash") != digest for state in own)
        disabled += any(state.get("enabled") is False for state in own)
    if waiting:
        detail = f"Codex skips a hook until you trust it, and {waiting} of Foreword's are waiting"
        yield Check(HOST, "fault", detail, TRUST)
    if disabled:
        detail = f"{config.path} turns off {disabled} of Foreword's hooks"
        yield Check(HOST, "fault", detail, "start `codex`, type /hooks, and turn them on")


def _trust_needed(file: SettingsFile, hooks: Hooks) -> Iterator[tuple[list[str], str]]:
    """Codex files its trust under a hook's file, event and position, as a hash of the hook."""
    paths = (file.path, file.path.parent.resolve() / file.path.name)
    for event, groups in mapping(file.get("hooks")).items():
        snake_case = re.sub(r"(?<!^)([A-Z])", r"_\1", event).lower()
        for at, group in enumerate(mappings(groups)):
            for index, handler in enumerate(mappings(group.get("hooks"))):
                if hooks.is_ours(handler):
                    hook = group | {"event_name": snake_case, "hooks": [{"async": False} | handler]}
                    yield [f"{path}:{snake_case}:{at}:{index}" for path in paths], _digest(hook)


def _digest(hook: Json) -> str:
    return f"sha256:{hashlib.sha256(msgspec.json.encode(hook, order='sorted')).hexdigest()}"
