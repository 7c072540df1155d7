"""Whether an agent ran this command. It guards against mistakes, and is no security boundary."""

import os

# What each host sets for the commands that its agent runs.
VARIABLES = (
    "CLAUDE_CODE_CHILD_SESSION",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "CODEX_CI",
    "COPILOT_CLI",
    "GEMINI_CLI",
    "OPENCLAW_SHELL",
    "OPENCODE",
)


def is_agent_shell() -> bool:
    # Claude Code's IDE extensions also set CLAUDECODE in the user's own terminals.
    is_claude = bool(os.environ.get("CLAUDECODE")) and not os.isatty(0)
    return is_claude or any(map(os.environ.get, VARIABLES))
