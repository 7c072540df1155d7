"""OpenClaw."""

from collections.abc import Mapping
from pathlib import Path

from foreword.hosts.common.fields import folder_from, user_home

HOST = "openclaw"


def config_folder(env: Mapping[str, str]) -> Path:
    profile = env.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    default = folder_from(env, "OPENCLAW_HOME", user_home(env)) / name
    return folder_from(env, "OPENCLAW_STATE_DIR", default)
