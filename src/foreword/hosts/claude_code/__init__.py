"""Claude Code."""

from collections.abc import Mapping
from pathlib import Path

from foreword.hosts.common.fields import folder_from, user_home

HOST = "claude-code"


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CLAUDE_CONFIG_DIR", user_home(env) / ".claude")
