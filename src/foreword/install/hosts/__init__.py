"""What goes into each host's settings."""

from foreword.install.hosts import claude_code, codex, copilot, gemini, openclaw, opencode

SETUPS = {
    "claude-code": claude_code.setup,
    "codex": codex.setup,
    "gemini": gemini.setup,
    "openclaw": openclaw.setup,
    "opencode": opencode.setup,
    "copilot": copilot.setup,
}
