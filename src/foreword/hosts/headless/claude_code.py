"""`claude -p`. Safe mode drops hooks, plugins and CLAUDE.md; `--bare` would drop the login too."""

from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec import Struct

from foreword.core.language_model import Answer, Prompt
from foreword.hosts.headless.process import Cli

_FLAGS = (
    "--print",
    "--safe-mode",
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--output-format=json",
)


class _Usage(Struct, frozen=True):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Record(Struct):
    type: str
    is_error: bool = False
    result: str = ""
    stop_reason: str | None = None
    usage: _Usage = _Usage()


class ClaudeCode(Cli):
    title, program = "Claude Code", "claude"
    # By default it retries for minutes before it names the cause.
    default_env: ClassVar = {"CLAUDE_CODE_MAX_RETRIES": "2"}

    def _ask(self, prompt: Prompt, folder: Path) -> Answer:
        model = [f"--model={self.model}"] if self.model else []
        arguments = [*_FLAGS, *model, "--system-prompt", prompt.instructions]
        done = self._run(arguments, folder, prompt.text)
        try:
            output = msgspec.json.decode(done.stdout, type=_Record | list[_Record])
        except msgspec.DecodeError:
            raise self._failure(done) from None
        # With `verbose` in the user's settings, it lists every record.
        last: _Record = output[-1] if isinstance(output, list) else output
        if last.is_error or done.returncode:
            raise self._failure(done, last.result)
        usage, reason = last.usage, last.stop_reason
        cached = usage.cache_creation_input_tokens + usage.cache_read_input_tokens
        unfinished = reason if reason in ("max_tokens", "refusal") else ""
        return Answer(last.result, unfinished, usage.input_tokens + cached, usage.output_tokens)
