"""Finding the command that a prompt came from, since OpenCode keeps only what it expanded to."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from foreword.hosts.common import jsonc
from foreword.hosts.common.fields import mapping, string
from foreword.hosts.opencode import config_folder

MAX_FILE_BYTES = 1_000_000
# A template with less text of its own, such as "Fix $ARGUMENTS", could be anyone's words.
MIN_FIXED_CHARS = 20

_FRONT_MATTER = re.compile(r"\A---\r?\n.*?^---", re.DOTALL | re.MULTILINE)
# What was typed after the command's name, or the output of a shell command.
_PLACEHOLDER = re.compile(r"(\$ARGUMENTS|\$[1-9]\d*|!`[^`]+`)")
_ANY = "!`any text`"
_BUILT_IN = {
    "init": f"Create or update `AGENTS.md` for this{_ANY}(honor these):$ARGUMENTS## How to{_ANY}",
    "review": f"You are a code reviewer. Your job{_ANY}Input: $ARGUMENTS---\n\n## Determin{_ANY}",
}


class Commands:
    """Those that a session in this folder can run."""

    def __init__(self, folder: str, env: Mapping[str, str]) -> None:
        above = [Path(folder), *Path(folder).parents] if folder else []
        own = [*(each / ".opencode" for each in above), config_folder(env)]
        self._templates = [*_in_markdown(own), *_in_settings(above + own), *_BUILT_IN.items()]

    def as_typed(self, text: str) -> str:
        """`/name arguments` for a command's text, and any other text as it is."""
        for name, template in self._templates:
            if (arguments := _arguments(template.strip(), text.strip())) is not None:
                return " ".join([f"/{name}", *arguments])
        return text


def _arguments(template: str, text: str) -> list[str] | None:
    """What was put into the template to give this text. None if nothing would give it."""
    pieces = _PLACEHOLDER.split(template)
    fixed, placeholders = [piece.strip() for piece in pieces[::2]], pieces[1::2]
    if not text.startswith(fixed[0]) or sum(map(len, fixed)) < MIN_FIXED_CHARS:
        return None
    rest, gaps = text[len(fixed[0]) :], []
    is_typed = False  # placeholders with only blanks between them share a gap
    for placeholder, following in zip(placeholders, fixed[1:], strict=True):
        is_typed = is_typed or placeholder.startswith("$")
        if following:
            gap, found, rest = rest.partition(following)
            if not found:
                return None
            gaps += [gap] if is_typed else []
            is_typed = False
    if fixed[-1] and rest and not rest.startswith("\n\n"):
        return None
    # With no placeholder for them, the arguments follow as a paragraph.
    gaps += [rest] if is_typed or fixed[-1] else []
    return list(dict.fromkeys(filter(None, map(str.strip, gaps))))


def _in_markdown(folders: list[Path]) -> Iterator[tuple[str, str]]:
    for top in (folder / name for folder in folders for name in ("command", "commands")):
        with suppress(OSError, ValueError):
            for path in sorted(top.rglob("*.md")):
                name = str(path.relative_to(top).with_suffix(""))
                yield name, _FRONT_MATTER.sub("", _read(path))


def _in_settings(folders: list[Path]) -> Iterator[tuple[str, str]]:
    for path in (folder / f"opencode.{kind}" for folder in folders for kind in ("json", "jsonc")):
        if '"template"' in (text := _read(path)):
            with suppress(ValueError, RecursionError):
                plain = jsonc.without_last_commas(jsonc.without_comments(text))
                settings = mapping(json.loads(plain))
                commands = mapping(settings.get("command")) | mapping(settings.get("commands"))
                for name, command in commands.items():
                    yield name, string(mapping(command).get("template"))


def _read(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            return path.read_bytes().decode("utf-8-sig")
    return ""
