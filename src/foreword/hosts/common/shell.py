"""The files that a plain shell command or a patch reads and edits."""

import re
from collections.abc import Iterator

from foreword.core.events import FileUse
from foreword.hosts.common.fields import absolute

MAX_COMMAND_CHARS = 4000
DEFAULT_HEAD_LINES = 10
# The file was looked at, but there is no telling which of its lines the agent now has.
UNKNOWN_LINES = (0, 0)

_PRINTERS = {"cat", "nl", "bat", "less", "more", "head", "tail", "sed"}
_MAY_USE_FILES = re.compile(rf"\b(?:{'|'.join(_PRINTERS)}|tee)\s|>")
_TOKEN = re.compile(r"""&&|\|\||[;|\n]|\d?>>?&?|<|(?:[^\s;|&<>'"\\]|\\.|'[^']*'|"[^"]*")+""")
_QUOTING = re.compile(r"""\\(.)|'([^']*)'|"([^"]*)\"""")
_NOT_A_FILE = re.compile(r"^[-~]|^/dev/|^\+?\d*$|[$*?`(){}\n\0]")
_SED_RANGE = re.compile(r"(\d{1,9})(?:,(\d{1,9}))?p")
_HEAD_COUNT = re.compile(r"(?:^| )-(?:n ?)?(\d{1,9})\b")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def patch_files(patch: str, folder: str) -> list[FileUse]:
    return [FileUse(absolute(path.strip(), folder), True) for path in _PATCHED.findall(patch)]


def command_files(command: str, folder: str) -> list[FileUse]:
    """Only what is certain without running a shell: no variables, globs or substitutions."""
    if "*** Begin Patch" in command:
        return patch_files(command, folder)
    if not _MAY_USE_FILES.search(command, 0, MAX_COMMAND_CHARS):
        return []
    if (here_document := command.find("<<")) >= 0:
        command = command[:here_document] + command[here_document:].partition("\n")[0]
    uses = []
    for words, written, piped_to in _commands(command[:MAX_COMMAND_CHARS]):
        if words[:1] == ["cd"] and len(words) == 2:
            if _NOT_A_FILE.search(words[1]):
                break
            folder = absolute(words[1], folder)
        found = [FileUse(path, True) for path in written]
        if words:
            found += _used_by(words, piped_to, is_shown=not written)
        uses += [
            FileUse(absolute(use.path, folder), use.edited, use.lines)
            for use in found
            if not _NOT_A_FILE.search(use.path)
        ]
    return list(dict.fromkeys(uses))


def _commands(line: str) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Each simple command's words, the files it redirects to, and the command it pipes to."""
    parsed: list[tuple[list[str], list[str], bool]] = []
    words: list[str] = []
    written: list[str] = []
    tokens = iter([*_TOKEN.findall(line), ";", ";"])
    for token in tokens:
        if token in ("&&", "||", ";", "|", "\n"):
            parsed.append((words, written, token == "|"))
            words, written = [], []
        elif token in (">", ">>"):
            written.append(_unquoted(next(tokens)))
        elif token.lstrip("0123456789").startswith(">") or token == "<":
            while next(tokens) == "<":
                pass
        else:
            words.append(_unquoted(token))
    for index, (words, written, is_piped) in enumerate(parsed):
        yield words, written, parsed[index + 1][0] if is_piped else []


def _used_by(words: list[str], piped_to: list[str], is_shown: bool) -> list[FileUse]:
    program = words[0].rpartition("/")[2]
    operands = [word for word in words[1:] if word and not word.startswith("-")]
    if program == "sed":
        operands = operands[max(1, words.count("-e")) :]
    edits = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in words)
    if edits or program == "tee":
        return [FileUse(path, True) for path in operands]
    if program not in _PRINTERS:
        return []
    lines = _lines_printed(words)
    if piped_to:
        lines = UNKNOWN_LINES if lines else _lines_printed(piped_to)
    return [FileUse(path, False, lines if is_shown else UNKNOWN_LINES) for path in operands]


def _lines_printed(words: list[str]) -> tuple[int, int] | None:
    program = words[0].rpartition("/")[2]
    if program in ("cat", "nl", "bat", "less", "more"):
        return None
    if program == "head" and not any(word.startswith("-c") for word in words):
        count = _HEAD_COUNT.search(" ".join(words[1:]))
        return 1, int(count[1]) if count else DEFAULT_HEAD_LINES
    if program == "sed" and (span := next(filter(None, map(_SED_RANGE.fullmatch, words)), None)):
        return int(span[1]), int(span[2] or span[1])
    return UNKNOWN_LINES


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda match: match[1] or match[2] or match[3] or "", word)
