"""A host's own CLI as a plain model: the user's login, but no tools, hooks or saved session."""

from collections.abc import Mapping

from foreword import hosts
from foreword.errors import ForewordError
from foreword.hosts.headless.claude_code import ClaudeCode
from foreword.hosts.headless.codex import Codex
from foreword.hosts.headless.process import Cli

# No way is known to keep the other hosts from their tools and hooks.
CLIS: dict[str, type[Cli]] = {"claude-code": ClaudeCode, "codex": Codex}


def cli(host: str, model: str, env: Mapping[str, str]) -> Cli:
    if host not in CLIS:
        why = "cannot be run without tools and hooks" if host in hosts.NAMES else "is not a host"
        raise ForewordError(f"{host} {why}; choose {' or '.join(CLIS)}")
    return CLIS[host](model, env)
