"""What may be kept of a tool call: not our own results, and nothing from a credential file."""

import os
import re
from functools import lru_cache

from foreword.core.events import ToolCall
from foreword.text.redaction import holds_credentials

WITHHELD = "[not kept: a credential file]"
SECRET_OUTPUT = "[not kept: a secret]"
MAX_SCANNED_CHARS = 20_000

_OUR_TOOL = re.compile(r"(?:^|_)foreword[_.:/]", re.IGNORECASE)
_OUR_COMMAND = re.compile(
    r"(?:^|[\n;&|(`]|\b(?:uvx|run|-m|timeout \w+|xargs|time) )[ \t]*(?:\w+=\S* +)*(?:\S*/)?"
    r"(?:foreword +(?:history|memory|remember|recall|search|export)\b|search-beads\b)"
)
# What these print is a secret with no name beside it. Inside `$(...)` they print nothing.
_PRINTS_SECRETS = re.compile(
    r"(?:^|[\n;&] ?)(?:(?:kubectl|oc) [^\n|;]{0,200}?\bsecrets?\b[^\n|;]{0,200}? (?:-o|--output)"
    r"|aws [^\n|;]{0,200}?(?:get-secret-value|get-login-password|--with-decryption)"
    r"|gcloud (?:secrets versions access|auth print-)|az keyvault secret show|gh auth token"
    r"|vault (?:kv get|read)|op (?:read|item get)|pass show|sops (?:-d|--?decrypt)"
    r"|security find-\w+-password|doppler secrets|heroku (?:auth:token|config:get)"
    r"""|(?:printenv |echo "?\$\{?)\w*(?:PASSWORD|SECRET|TOKEN|_KEY)\}?"? *(?:$|[\n;&]))"""
)
_WORD = re.compile(r"""[^\s"'`;&|<>(){}\[\],=:\\]{1,300}""")
_PLAIN_COMMAND = re.compile(r"[\w ./~*|&;-]{1,300}")
# In quotes or in a script these are more often prose or attributes than files.
_MAY_BE_CODE = re.compile(r"credentials|[\w.]*\.key|[\w.]+\.env", re.IGNORECASE)
_PATH_ARGUMENT = re.compile(r'"(?:\w*(?:path|file|name)s?|glob|uri)": ?\[?"([^"]+)"', re.IGNORECASE)
_COMMAND_ARGUMENT = re.compile(r'"(?:command|cmd|script)": ?"((?:[^"\\]|\\.)*)')
# How grep, head and diff say which file the text after it comes from.
_QUOTED_LINE = re.compile(r"([^\s:]{1,300}?)(?::|-\d+-)")
_SECTIONS = ("diff -", "==> ")
_SECTION = re.compile(r"(?:diff -.{0,600} |==> )(\S+)")
_QUOTES_FILES = re.compile(r"grep|search|\b(?:rg|ag|ack|git|diff|head|tail|find)\b")

_is_credential = lru_cache(maxsize=4096)(holds_credentials)


def keepable(call: ToolCall, folder: str) -> tuple[str, str]:
    """The call's input and output."""
    if _OUR_TOOL.search(call.name):
        return "", ""
    given = call.input[:MAX_SCANNED_CHARS]
    if ("foreword" in given or "search-beads" in given) and _OUR_COMMAND.search(given):
        return call.input, ""
    if names := _credential_files(call, given, folder):
        only_reads = _PLAIN_COMMAND.fullmatch(call.input) and not any(f.edited for f in call.files)
        return call.input if only_reads else " ".join(names), WITHHELD
    if not given.startswith('{"') and _PRINTS_SECRETS.search(given):
        return call.input, call.output and SECRET_OUTPUT
    return call.input, call.output


def _credential_files(call: ToolCall, given: str, folder: str) -> list[str]:
    """In arguments as JSON, only paths and commands count: an edit may mention any file."""
    names = [use.path for use in call.files if holds_credentials(use.path)]
    is_json = given.startswith('{"')
    if is_json and (command := _COMMAND_ARGUMENT.search(given)):  # as an MCP server's shell has
        names += _credential_files(call, command[1], folder)
    for word in dict.fromkeys((_PATH_ARGUMENT if is_json else _WORD).findall(given)):
        if _is_credential(word.rstrip("*")):
            is_code = _MAY_BE_CODE.fullmatch(word) and not is_json
            is_code = is_code and (word == "process.env" or not _PLAIN_COMMAND.fullmatch(given))
            if not is_code or os.path.isfile(os.path.join(folder, word)):
                names.append(word)
    return list(dict.fromkeys(names))


def may_quote_files(call: ToolCall) -> bool:
    """A search or a diff over a whole folder shows files that the command never named."""
    is_json = call.input.startswith('{"')
    return bool(_QUOTES_FILES.search(call.name.lower() if is_json else call.input))


def without_quoted_credentials(output: str) -> str:
    kept, in_credential_file = [], False
    for line in output.split("\n"):
        if section := _SECTION.match(line):
            in_credential_file = _is_credential(section[1])
            kept.append(f"{line} {WITHHELD}" if in_credential_file else line)
        elif (quoted := _QUOTED_LINE.match(line)) and _is_credential(quoted[1]):
            kept.append(f"{quoted[1]}: {WITHHELD}")
        elif not in_credential_file:
            kept.append(line)
    return "\n".join(kept)


def quotes_credentials_at(output: str, at: int) -> bool:
    line_at = output.rfind("\n", 0, at) + 1
    section_at = max(output.rfind(f"\n{start}", 0, at + len(start)) for start in _SECTIONS) + 1
    found = _QUOTED_LINE.match(output, line_at), _SECTION.match(output, section_at)
    return any(_is_credential(match[1]) for match in found if match)
