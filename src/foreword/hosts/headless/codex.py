"""`codex exec`. It has no one switch for tools, so each source of them is turned off."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from foreword.core.language_model import Answer, Prompt
from foreword.hosts.headless.process import Cli

_FLAGS = ("--ephemeral", "--json", "--skip-git-repo-check", "--sandbox=read-only")
_FEATURES_OFF = (
    "hooks",
    "plugins",
    "apps",
    "memories",
    "shell_tool",
    "shell_snapshot",
    "code_mode",
    "code_mode_only",
    "multi_agent",
    "multi_agent_v2",
    "goals",
    "sleep_tool",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
    "tool_suggest",
    "request_permissions_tool",
    "incremental_tools",
    "unbounded_connection_retries",
)
_SETTINGS = (
    *(f"features.{name}=false" for name in _FEATURES_OFF),
    "notify=[]",
    'approval_policy="never"',
    'web_search="disabled"',
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "project_doc_max_bytes=0",
)
# The catalogue of models gives each further tools, which no setting takes away.
_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class _Catalogue(Struct):
    models: list[dict[str, Any]]


class _Server(Struct):
    name: str


class _Detail(Struct, frozen=True):
    type: str = ""
    text: str = ""
    message: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class _Event(Struct):
    type: str
    item: _Detail = _Detail()
    error: _Detail = _Detail()
    usage: _Detail = _Detail()


class Codex(Cli):
    title, program = "Codex", "codex"

    def _ask(self, prompt: Prompt, folder: Path) -> Answer:
        settings = [*_SETTINGS, *self._settings_for(prompt, folder)]
        model = [f"--model={self.model}"] if self.model else []
        done = self._run(["exec", *_FLAGS, *_options(settings), *model, "-"], folder, prompt.text)
        try:
            *earlier, last = msgspec.json.Decoder(_Event).decode_lines(done.stdout)
        except (msgspec.DecodeError, ValueError):
            raise self._failure(done) from None
        if last.type != "turn.completed":
            raise self._failure(done, last.error.message)
        texts = [event.item.text for event in earlier if event.item.type == "agent_message"]
        return Answer("".join(texts[-1:]), "", last.usage.input_tokens, last.usage.output_tokens)

    def _settings_for(self, prompt: Prompt, folder: Path) -> list[str]:
        """Tables are merged into the user's, so each MCP server must be turned off by name."""
        listing = self._run(["mcp", "list", "--json", *_options(list(_SETTINGS))], folder)
        catalogue = self._run(["debug", "models"], folder)
        try:
            servers = msgspec.json.decode(listing.stdout, type=list[_Server])
            models = msgspec.json.decode(catalogue.stdout, type=_Catalogue).models
        except msgspec.DecodeError:
            raise self._failure(listing if listing.returncode else catalogue) from None
        models_file, instructions_file = folder / "models.json", folder / "instructions.md"
        models_file.write_text(json.dumps({"models": [m | _MODEL_WITHOUT_TOOLS for m in models]}))
        instructions_file.write_text(prompt.instructions)
        disabled = ",".join(f"{_toml(server.name)}={{enabled=false}}" for server in servers)
        return [
            f"mcp_servers={{{disabled}}}",
            f"model_catalog_json={_toml(models_file)}",
            f"model_instructions_file={_toml(instructions_file)}",
        ]


def _options(settings: list[str]) -> list[str]:
    return [word for setting in settings for word in ("--config", setting)]


def _toml(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)
