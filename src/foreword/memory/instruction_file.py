"""The marked section of AGENTS.md or CLAUDE.md, through which a team shares rules in git."""

import os
import re
import stat
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from foreword.core.paths import write_atomically
from foreword.errors import ForewordError
from foreword.memory.records import fingerprint

NAMES = ("AGENTS.md", "CLAUDE.md")
START, END = "<!-- foreword:start -->", "<!-- foreword:end -->"
HEADING = "## Standing rules"
BULLET = "- "

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Written(NamedTuple):
    added: list[str]
    removed: list[str]


def default_path(root: Path) -> Path:
    path = next((root / name for name in NAMES if (root / name).exists()), root / NAMES[0])
    if not path.resolve().is_relative_to(root.resolve()):
        raise ForewordError(f"{path} links to a file outside the project; name one with --file")
    return path


def write(path: Path, rules: list[str], is_withdrawn: Callable[[str], bool]) -> Written:
    """Add the rules that the section lacks. Its other lines may be a teammate's, and stay."""
    path = path.resolve()
    old = _read(path)
    lines: list[str] = _LINE.findall(old)
    newline = next((end for end in ("\r\n", "\n", "\r") if end in old), "\n")
    start, end = _section(path, lines) or _append_section(lines, newline)
    present = {line: rule for line in lines[start + 1 : end] if (rule := _rule_in(line))}
    known = set(map(fingerprint, present.values()))
    wanted = {fingerprint(rule): " ".join(rule.split()) for rule in rules}
    added = [rule for key, rule in wanted.items() if key not in known]
    removed = {line: rule for line, rule in present.items() if is_withdrawn(rule)}
    if added or removed:
        kept = [line for line in lines[start + 1 : end] if line not in removed]
        lines[start + 1 : end] = kept + [f"{BULLET}{rule}{newline}" for rule in added]
        _save(path, "".join(lines))
    return Written(added, list(removed.values()))


def _read(path: Path) -> str:
    if path.suffix.lower() != ".md":
        raise ForewordError(f"{path} is not a Markdown file; name one such as AGENTS.md")
    if not path.parent.is_dir():
        raise ForewordError(f"{path.parent} is not a folder; create it, or name another file")
    # Bytes of another encoding are written back as they were read.
    text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    if "\0" in text:
        raise ForewordError(f"{path} is in UTF-16, or is not text; save it as UTF-8")
    return text


def _save(path: Path, text: str) -> None:
    path.touch()  # a new file gets the user's usual permissions
    if not os.access(path, os.W_OK):
        raise ForewordError(f"{path} is read-only; make it writable")
    mode = stat.S_IMODE(path.stat().st_mode)
    write_atomically(path, text.encode(errors="surrogateescape"), mode)


def _section(path: Path, lines: list[str]) -> tuple[int, int] | None:
    """The indexes of its two marker lines."""
    bare = [" ".join(line.removeprefix("\ufeff").split()) for line in lines]
    markers = [line for line in bare if line in (START, END)]
    if not markers:
        return None
    if markers != [START, END]:
        raise ForewordError(f"{path} must have one line {START} and then one {END}; correct them")
    return bare.index(START), bare.index(END)


def _append_section(lines: list[str], newline: str) -> tuple[int, int]:
    if lines and not lines[-1].endswith(("\n", "\r")):
        lines[-1] += newline
    if lines and lines[-1].strip():
        lines.append(newline)
    start = len(lines)
    lines += [line + newline for line in (START, HEADING, "", END)]
    return start, len(lines) - 1


def _rule_in(line: str) -> str:
    """Formatters change the bullet, and may indent it. Stray bytes cannot be hashed."""
    bullet, _, rule = " ".join(line.split()).partition(" ")
    return rule.encode(errors="replace").decode() if bullet in ("-", "*", "+") else ""
