"""Finding secrets: fast passes pick the lines that the rules then look at."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator

from foreword.text.redaction import blocks, hints
from foreword.text.redaction.assignments import ASSIGNMENT, assignments
from foreword.text.redaction.patterns import Span, compiled, compiled_set
from foreword.text.redaction.rules import LONG_RULE_CUES, LONG_RULES, RULES, TOKEN, is_token

_BLOCKS = (
    (blocks.PRIVATE_TAG, blocks.private_spans),
    (blocks.KEY_EDGE, blocks.private_keys),
    (blocks.PUTTY_KEY, blocks.putty_keys),
    (blocks.KUBERNETES_SECRET, blocks.kubernetes_secrets),
)
_RULES = (*RULES, *LONG_RULES)
_PATTERNS = tuple(pattern for pattern, _ in (*_RULES, *_BLOCKS))
_MAX_COUNT = 4
# After these endings, a command goes on or a value may stand on the next line.
_CONTINUED_LINE = r"(?:[^\n]*(?:[\\:=(]|[|>]-?)[ \t\r]*\n)*[^\n]*"


def _loosened(*patterns: str) -> str:
    """Matches wherever one of them does, with no count past a few."""
    return re.sub(
        r"\{(\d+),?\d*\}",
        lambda count: f"{{{min(int(count[1]), _MAX_COUNT)},}}",
        "|".join(patterns),
    )


# Counting far, or joining two of the filters, multiplies the states of RE2's automaton past what it
# caches, which makes it several times slower.
_TOKEN_FILTER = _loosened(TOKEN)
_RULE_FILTER = _loosened(ASSIGNMENT, LONG_RULE_CUES, *(row[0] for row in (*RULES, *_BLOCKS)))


def find(data: bytes) -> list[Span]:
    """Spans of secrets, in no order. They may overlap."""
    found: list[Span] = []
    for start, lines in _passages(data, _TOKEN_FILTER):
        found += _moved(_by_rule(lines, TOKEN, is_token), start)
    block_finders = set()
    for start, lines in _passages(data, _RULE_FILTER):
        found += _moved(assignments(lines), start)
        for index in compiled_set(_PATTERNS).Match(lines) or ():
            if index < len(_RULES):
                found += _moved(_by_rule(lines, *_RULES[index]), start)
            else:
                block_finders.add(_BLOCKS[index - len(_RULES)][1])
    for finder in block_finders:
        found += finder(data)
    hinted = [span for line in _hinting_lines(data) for span in hints.hinted(data, *line)]
    if not hinted:
        return found
    # Where a secret is a part of a hinted word, as in `-pSECRET` or `SECRET@db`, the rest stays.
    starts = [start for start, _ in found + hinted]
    starts = sorted(starts + [end for _, end in found if data[end : end + 1] == b"@"])
    return found + [
        (start, end) for start, end in hinted if bisect(starts, start) == bisect(starts, end - 1)
    ]


def _hinting_lines(data: bytes) -> set[Span]:
    lines = set()
    for hint in hints.HINTS:
        end = -1
        while end < len(data) - 1 and (hit := compiled(hint, False).search(data, end + 1)):
            end = data.find(b"\n", hit.start())
            end = len(data) if end < 0 else end
            lines.add((data.rfind(b"\n", 0, hit.start()) + 1, end))
    return lines


def _passages(data: bytes, pattern: str) -> Iterator[tuple[int, bytes]]:
    """The whole lines in which `pattern` matches, each run of them with its offset."""
    end = 0
    while end < len(data) and (hit := compiled(pattern, False).search(data, end)):
        start = max(end, data.rfind(b"\n", end, hit.start()))
        last_line = max(start, data.rfind(b"\n", start, hit.end()) + 1)
        end = compiled(_CONTINUED_LINE, False).match(data, last_line).end()
        yield start, data[start:end]


def _by_rule(lines: bytes, pattern: str, is_secret: Callable[[bytes], bool]) -> Iterator[Span]:
    for match in compiled(pattern).finditer(lines):
        if is_secret(match[match.lastindex]):
            yield match.span(match.lastindex)


def _moved(spans: Iterator[Span], offset: int) -> list[Span]:
    return [(offset + start, offset + end) for start, end in spans]
