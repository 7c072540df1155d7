"""The programs that print or search files: which files they name, and which lines they show."""

import re

PRINTERS = {"cat", "nl", "bat", "less", "more", "head", "tail", "sed", "awk"}
SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag"}
DEFAULT_HEAD_LINES = 10
# Stands for a file's last line. Hosts cut a longer output, as their reading tools do.
MAX_LINES = 2000

Span = tuple[int, int]

_TAKE_A_SCRIPT = {"sed", "awk", "perl", *SEARCHERS}
_SCRIPT_OPTION = re.compile(r"-[a-zA-Z]*e|-f|--regexp|--expression|--file")
_SEARCH_OPTION = re.compile(r"-[ABCmgtT]|--(?:glob|type|include|exclude|exclude-dir|max-count)")
_VALUE_OPTIONS = {"awk": ("-F", "-v"), "nl": ("-b", "-s", "-n"), "bat": ("-r", "-l", "--style")}
_SED_SCRIPT = re.compile(r"(?:\d{1,9}(?:,(?:\+?\d{1,9}|\$))?p[; ]*)+")
_SED_RANGE = re.compile(r"(\d+)(?:,(\+?)(\d+|\$))?p")
_AWK_RANGE = re.compile(r"NR(?:>=|==)(\d{1,9})(?:&&NR<=|,NR==)(\d{1,9})(?:\{print[^}]*\$0\})?")
_HEAD_COUNT = re.compile(r"head(?: (?:-n ?|--lines[= ]|-)(\d{1,9}))?(?: [^-]\S*)*")
_TAIL_START = re.compile(r"tail -n ?\+(\d{1,9})(?: [^-]\S*)*")


def operands(words: list[str]) -> list[str]:
    """The words that are neither an option, nor its value, nor a pattern or script."""
    program, found = words[0], []
    needs_script = program in _TAKE_A_SCRIPT
    rest = iter(words[1:])
    for word in rest:
        if program in _TAKE_A_SCRIPT and _SCRIPT_OPTION.fullmatch(word):
            needs_script = False
            next(rest, "")
        elif word in _VALUE_OPTIONS.get(program, ()) or (
            program in SEARCHERS and _SEARCH_OPTION.fullmatch(word)
        ):
            next(rest, "")
        elif word and not word.startswith("-"):
            found.append(word)
    return [word for word in found[needs_script:] if not word.lstrip("+").isdigit()]


def lines_shown(pipeline: list[list[str]], files: int) -> list[Span | None]:
    """What is left of a file at the pipeline's end: None for all of it, and nothing if unsure."""
    shown: list[Span | None] = [None]
    for position, words in enumerate(pipeline):
        spans = _lines_passed(words) if words else []
        if spans == [None]:
            continue
        # Only `head` and `tail` count the lines of each of several files apart.
        if len(shown) != 1 or (files > 1 and (position or words[:1] not in (["head"], ["tail"]))):
            return []
        outer = shown[0]
        shown = [_within(outer, span) if outer and span else span for span in spans]
    return [span for span in shown if span is None or span[0] <= span[1]]


def _within(outer: Span, inner: Span) -> Span:
    skipped = outer[0] - 1
    return skipped + inner[0], min(skipped + inner[1], outer[1])


def _lines_passed(words: list[str]) -> list[Span | None]:
    program, line = words[0], " ".join(words)
    if program in ("cat", "nl", "less", "more", "tee"):
        return [None]
    if program == "bat":
        return [] if " -r" in line or "--line-range" in line else [None]
    if head := _HEAD_COUNT.fullmatch(line):
        return [(1, int(head[1] or DEFAULT_HEAD_LINES))]
    if tail := _TAIL_START.fullmatch(line):
        return [(int(tail[1]), int(tail[1]) + MAX_LINES)]
    if program == "sed":
        scripts = ";".join(filter(_SED_SCRIPT.fullmatch, words))
        return [_sed_span(*found) for found in _SED_RANGE.findall(scripts)]
    if program == "awk":
        ranges = (_AWK_RANGE.fullmatch(word.replace(" ", "")) for word in words)
        return [(int(found[1]), int(found[2])) for found in ranges if found]
    return []


def _sed_span(start: str, plus: str, end: str) -> Span:
    first = int(start)
    if end == "$":
        return first, first + MAX_LINES
    return first, int(end or start) + (first if plus else 0)
