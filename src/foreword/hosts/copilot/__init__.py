"""GitHub Copilot CLI."""

from collections.abc import Mapping
from pathlib import Path

from foreword.hosts.common.fields import folder_from, user_home

HOST = "copilot"
TRANSCRIPT_NAME = "events.jsonl"


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "COPILOT_HOME", user_home(env) / ".copilot")


def sessions_folder(env: Mapping[str, str]) -> Path:
    return config_folder(env) / "session-state"
