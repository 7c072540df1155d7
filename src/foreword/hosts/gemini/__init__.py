"""Gemini CLI."""

from collections.abc import Mapping
from pathlib import Path

from foreword.hosts.common.fields import folder_from, user_home

HOST = "gemini"


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "GEMINI_CLI_HOME", user_home(env)) / ".gemini"
