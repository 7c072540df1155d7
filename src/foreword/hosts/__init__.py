"""The coding CLIs that Foreword hooks into. Only this package and `install` know their names.

Each host is a package. `hooks` turns payloads into events and replies into output, and ends in the
host's `ADAPTER`. `transcript` reads past sessions, and `origin` tells the user's words from the
host's. A new host needs such a package, a row here, and a row in `install.hosts`.
"""

from foreword.errors import ForewordError
from foreword.hosts.base import Host

NAMES = ("claude-code", "codex", "gemini", "openclaw", "opencode", "copilot")


def get(name: str) -> Host:
    """Imported on first use, so that a hook loads only its own host."""
    match name:
        case "claude-code":
            from foreword.hosts.claude_code.hooks import ADAPTER
        case "codex":
            from foreword.hosts.codex.hooks import ADAPTER
        case "gemini":
            from foreword.hosts.gemini.hooks import ADAPTER
        case "openclaw":
            from foreword.hosts.openclaw.hooks import ADAPTER
        case "opencode":
            from foreword.hosts.opencode.hooks import ADAPTER
        case "copilot":
            from foreword.hosts.copilot.hooks import ADAPTER
        case _:
            raise ForewordError(f"{name!r} is not a host; choose from {', '.join(NAMES)}")
    return ADAPTER
