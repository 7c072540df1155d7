"""OpenCode."""

from collections.abc import Mapping
from pathlib import Path

from foreword.hosts.common.fields import folder_from, user_home

HOST = "opencode"


def config_folder(env: Mapping[str, str]) -> Path:
    usual = folder_from(env, "XDG_CONFIG_HOME", user_home(env) / ".config") / "opencode"
    return folder_from(env, "OPENCODE_CONFIG_DIR", usual)


def data_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "XDG_DATA_HOME", user_home(env) / ".local/share") / "opencode"


def database(env: Mapping[str, str]) -> Path:
    return data_folder(env) / (env.get("OPENCODE_DB") or "opencode.db")
