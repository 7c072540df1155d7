"""What may be kept of a tool call: not our own results, and nothing from a credential file."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from foreword.core.events import ToolCall
from foreword.text.redaction import MARK, holds_credentials, secrets_in
from foreword.text.redaction.commands import Prints, prints

WITHHELD = "[not kept: a credential file]"
SECRET_OUTPUT = "[not kept: a secret]"
MAX_SCANNED_CHARS = 20_000
MAX_ARGUMENT_CHARS = 300

_OUR_TOOL = re.compile(r"(?:^|_)foreword[-_.:/]", re.IGNORECASE)
_OUR_COMMAND = re.compile(
    r"(?:^|[\n;&|(`]|\b(?:uvx|run|-m|timeout \w+|xargs|time) )[ \t]*(?:\w+=\S* +)*(?:\S*/)?"
    r"(?:foreword +(?:history|memory|remember|recall|search|export)\b|search-beads\b)"
)
_WORD = re.compile(r"""[^\s"'`;&|<>(){}\[\],=:\\]{1,300}""")
_PLAIN_COMMAND = re.compile(r"[\w ./~*|&;-]{1,300}")
# In quotes or in a script these are more often prose or attributes than files.
_MAY_BE_CODE = re.compile(
    r"credentials|[\w.]*\.key|[\w.]+\.env|[\w/-]*\w/[\w-]+|\.\w*(?:pass\w*|token|secret|key)",
    re.IGNORECASE,
)
# These load an env file or ask about it, and show nothing of what is in it.
_NOT_SHOWN = re.compile(
    r"(?:\b(?:source|ls(?: -\w+)?|check-ignore(?: -v)?|dotenv -e)|--env-file|\[ -f|test -f|[;&] \.)"
    r"[ =][\w./~-]*\.env[\w.]*"
)
_PATH_ARGUMENT = re.compile(r'"(?:\w*(?:path|file|name)s?|glob|uri)": ?\[?"([^"]+)"', re.IGNORECASE)
_COMMAND_ARGUMENT = re.compile(r'"(?:command\w*|cmd|script)": ?\[?"((?:[^"\\]|\\.)*)')
_ARGUMENT_LIST = re.compile(r'"(?:arg[sv]|arguments|command)": ?(\[[^\]]*)')
# How grep, head and diff say which file the text after it comes from.
_QUOTED_LINE = re.compile(r"([^\s:]{1,300}?)(?::|-\d+-)")
_SECTIONS = ("diff -", "==> ")
_SECTION = re.compile(r"(?:diff -.{0,600} |==> )(\S+)")
_QUOTES_FILES = re.compile(r"grep|search|\b(?:rg|ag|ack|git|diff|head|tail|find)\b")

_is_credential = lru_cache(maxsize=4096)(holds_credentials)


class Keepable(NamedTuple):
    input: str
    output: str
    is_suspect: bool = False  # whether the output is likely to hold secrets with no name


def keepable(call: ToolCall, folder: str) -> Keepable:
    if _OUR_TOOL.search(call.name):
        return Keepable("", "")
    given = call.input[:MAX_SCANNED_CHARS]
    if ("foreword" in given or "search-beads" in given) and _OUR_COMMAND.search(given):
        return Keepable(call.input, "")
    shown = _NOT_SHOWN.sub("", given) if "env" in given else given
    if names := _credential_files(call, shown, folder):
        only_reads = _PLAIN_COMMAND.fullmatch(call.input) and not any(f.edited for f in call.files)
        return Keepable(call.input if only_reads else " ".join(names), WITHHELD, True)
    printed = prints(_script(call, given)) if call.output else Prints.ANYTHING_ELSE
    if printed is Prints.A_SECRET:
        return Keepable(call.input, SECRET_OUTPUT, True)
    return Keepable(call.input, call.output, printed is Prints.SOME_SECRETS)


def secrets_of(call: ToolCall, kept: Keepable, given: str, output: str) -> list[str]:
    """Those that were left out of the cleaned `given` and `output`, or are yet to be."""
    found = []
    if MARK in given or kept.input != call.input:
        found += secrets_in(call.input[:MAX_SCANNED_CHARS], kept.output == WITHHELD)
    if MARK in output or WITHHELD in output or kept.is_suspect:
        whole = call.output
        ends = f"{whole[:MAX_SCANNED_CHARS]}\n{whole[MAX_SCANNED_CHARS:][-MAX_SCANNED_CHARS:]}"
        found += secrets_in(ends, kept.is_suspect)
    return found


def _script(call: ToolCall, given: str) -> str:
    """An MCP tool is read as a command line: the words of its name, then its arguments."""
    if not given.startswith('{"'):
        return "" if given.startswith("*** Begin Patch") else given
    if command := _COMMAND_ARGUMENT.search(given):
        return command[1].replace("\\n", "\n") + " " + " ".join(_ARGUMENT_LIST.findall(given))
    if call.files or not call.name.startswith("mcp"):
        return ""
    return f"{call.name.replace('_', ' ')} {given[:MAX_ARGUMENT_CHARS]}"


def _credential_files(call: ToolCall, given: str, folder: str) -> list[str]:
    """In arguments as JSON, only paths and commands count: an edit may mention any file."""
    names = [use.path for use in call.files if _is_credential(use.path)]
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
