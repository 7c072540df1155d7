"""Codex CLI."""

from collections.abc import Mapping
from pathlib import Path

from foreword.hosts.common.fields import folder_from, user_home

HOST = "codex"


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CODEX_HOME", user_home(env) / ".codex")
