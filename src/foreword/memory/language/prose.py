"""The sentences of a message, without the code, logs and quotations around them."""

import re

from foreword.text.frames import strip_injected

MAX_SENTENCE_CHARS = 1200
# Prose is mostly letters. Paths, stack frames, tables and JSON are not.
MIN_LETTER_SHARE = 0.55

_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|```.*?```", re.MULTILINE | re.DOTALL)
_TAGGED = re.compile(r"<([A-Za-z][\w-]{2,40})(?: [^<>\n]{0,200})?>\n.*?(?:</\1>|\Z)", re.DOTALL)
_MACHINE_LINE = re.compile(
    r"""\s*(?:[✓✔✗>$|│╰├└⎿⏺❯{}+@]|\#\ *\w+\.\w|//|/\*|<[/!\w]|===|---
    |\[?\d{4}[-/]\d\d[-/]\d\d|\[?\d\d:\d\d:\d\d|\[[\w:. -]{1,30}\]\s
    |(?:npm\ )?(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL|FAILED|PASS|E\ \ )\b
    |(?:\w*(?:Error|Exception|Warning)|error|warning|hint|fatal|panic|remote|note)(?:\[\w+\])?:
    |Traceback\ |File\ "|at\ \S+\ ?\(|\S+\.\w+:\d+:)
    |(?:\ {4}|\t)(?!\s*(?:[-*•]|\d+[.)])\s)""",
    re.VERBOSE,
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]|#{1,6})\s+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)(?<!\betc\.)\s+|(?<=[。！？।؟])\s*"
)


def lines(text: str) -> list[str]:
    """The lines that a person or an assistant wrote as prose; a gap is an empty line."""
    text = _TAGGED.sub("\n", _FENCED.sub("\n", strip_injected(text).removeprefix("\ufeff")))
    return [line.strip() if _is_prose(line) else "" for line in text.splitlines()]


def sentences_of_line(line: str) -> list[str]:
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    return [part for part in _SENTENCE_END.split(line) if 0 < len(part) <= MAX_SENTENCE_CHARS]


def is_list_item(line: str) -> bool:
    return bool(_BULLET.match(line)) and not line.startswith("#")


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" \"')*")[-1:] in ("?", "？", "؟") or sentence.startswith("¿")


def _is_prose(line: str) -> bool:
    if _MACHINE_LINE.match(line):
        return False
    visible = "".join(line.split())
    if not visible.isascii():  # many scripts write vowels as marks, which are not letters
        return any(map(str.isalpha, visible))
    return sum(map(str.isalpha, visible)) > MIN_LETTER_SHARE * len(visible)
