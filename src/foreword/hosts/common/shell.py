"""The files that a plain shell command or a patch reads and edits."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from foreword.core.events import NO_LINES, FileUse
from foreword.hosts.common.fields import absolute
from foreword.hosts.common.printers import PRINTERS, SEARCHERS, lines_shown, operands

MAX_COMMAND_CHARS = 4000

_PATCH = "*** Begin Patch"
_MAY_USE_FILES = re.compile(rf"\b(?:{'|'.join(PRINTERS | SEARCHERS)}|tee|perl)\s|>")
_TOKEN = re.compile(r"""&&|\|\||[;|\n]|[\d&]?>>?&?|<|(?:[^\s;|&<>'"\\]|\\.|'[^']*'|"[^"]*")+""")
_QUOTING = re.compile(r"""\\(.)|'([^']*)'|"([^"]*)\"""")
_NOT_A_FILE = re.compile(r"^[-~]|^/dev/|^\d*$|[$*?`(){}\n\0]")
_PREFIX = re.compile(r"\w+=.*|sudo|command|time|env|do|then")
_IN_PLACE = re.compile(r"-[Enprs0]*i|--in-place")
_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w+)['"]?([^\n]*)(?:.*?\n\s*\1$|.*)""", re.S | re.M)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_ADDED = re.compile(r"^\+(.*)", re.MULTILINE)


class _Command(NamedTuple):
    words: list[str]
    written: list[str]  # the files that its output goes to


def patch_files(patch: str, folder: str) -> list[FileUse]:
    paths = _PATCHED.findall(patch)
    return [FileUse(absolute(path.strip(), folder), True, NO_LINES) for path in paths]


def added_lines(patch: str) -> str:
    return "\n".join(_ADDED.findall(patch)) if _PATCH in patch else ""


def command_files(command: str, folder: str) -> list[FileUse]:
    """Only what is certain without running a shell: no variables, globs or substitutions."""
    if _PATCH in command:
        return patch_files(command, folder)
    command = command[:MAX_COMMAND_CHARS]
    if not _MAY_USE_FILES.search(command):
        return []
    uses = []
    for pipeline in _pipelines(_HERE_DOCUMENT.sub(r"\2", command)):
        match pipeline[0].words:
            case ["cd", target] if not _NOT_A_FILE.search(target):
                folder = absolute(target, folder)
            case ["cd", *_]:
                break
        uses += [
            FileUse(absolute(use.path, folder), use.edited, use.lines)
            for use in _used_by(pipeline, folder)
            if not _NOT_A_FILE.search(use.path)
        ]
    return list(dict.fromkeys(uses))


def _pipelines(line: str) -> Iterator[list[_Command]]:
    pipeline = [_Command([], [])]
    tokens = iter([*_TOKEN.findall(line), ";", ";"])
    for token in tokens:
        words, written = pipeline[-1]
        if token in ("&&", "||", ";", "\n"):
            yield pipeline
            pipeline = [_Command([], [])]
        elif token == "|":
            pipeline.append(_Command([], []))
        elif token.lstrip("1&") in (">", ">>"):
            written.append(_unquoted(next(tokens, "")))
        elif token.lstrip("0123456789&").startswith(">") or token == "<":
            while next(tokens, "") == "<":
                pass
        elif words:
            words.append(_unquoted(token))
        elif not _PREFIX.fullmatch(token):
            words.append(os.path.basename(_unquoted(token)))


def _used_by(pipeline: list[_Command], folder: str) -> Iterator[FileUse]:
    for position, (words, written) in enumerate(pipeline):
        yield from (FileUse(path, True, NO_LINES) for path in written)
        program = words[0] if words else ""
        if program == "tee" or (program in ("sed", "perl") and any(map(_IN_PLACE.match, words))):
            yield from (FileUse(path, True, NO_LINES) for path in operands(words))
        elif program in SEARCHERS:
            files = (path for path in operands(words) if _is_file(absolute(path, folder)))
            yield from (FileUse(path, False, NO_LINES) for path in files)
        elif program in PRINTERS:
            rest, paths = pipeline[position:], operands(words)
            is_shown = not any(command.written for command in rest)
            spans = lines_shown([command.words for command in rest], len(paths)) if is_shown else []
            yield from (
                FileUse(path, False, span) for path in paths for span in spans or [NO_LINES]
            )


def _is_file(path: str) -> bool:
    """A search may name a folder. Of a path that is gone, only the name can tell."""
    return os.path.isfile(path) if os.path.exists(path) else bool(os.path.splitext(path)[1])


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda match: match[1] or match[2] or match[3] or "", word)
