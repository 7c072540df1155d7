"""What kind of file it is, whatever the question."""

import math
import re

from foreword.code.analysis import kind_of
from foreword.code.analysis.records import Outline

_PATTERNS = {
    "test": re.compile(
        r"(?i:(^|/)(\w*[_-])?(tests?|specs?|__tests__|testdata|test_?suite|fixtures?|e2e)/"
        r"|(^|/)(test_|conftest\.|tests?\.)|[._-](tests?|spec|unittest)\.)|[a-z](Tests?|Spec|Suite)\."
    ),
    "example": re.compile(
        r"(?i)(^|/)_?(examples?|samples?|demos?|docs?|docs_src|bench\w*|tutorials?|fuzz\w*)/"
        r"|[._-](benchmark|bench|example)s?\."
    ),
    "borrowed": re.compile(
        r"(?i)(^|/)_?(vendor(ed)?|third_?party|extern(al)?|legacy|deprecated|compat|migrations)[/.]"
    ),
    "internal": re.compile(r"(?i)(^|/)(internal|private|detail|impl)[/.]"),
    "header": re.compile(r"\.(h|hh|hpp|hxx)$"),
    "stub": re.compile(r"\.(d\.[cm]?ts|pyi|mli)$"),
    "re-export": re.compile(r"(^|/)(__init__\.py|index\.[jt]sx?|mod\.rs|package-info\.java)$"),
}
NAMES = (*_PATTERNS, "prose", "depth", "length", "definitions")


def is_test(path: str) -> bool:
    return bool(_PATTERNS["test"].search(path))


def traits_of(path: str, outline: Outline) -> list[float]:
    """In the order of `NAMES`."""
    return [
        *(bool(pattern.search(path)) for pattern in _PATTERNS.values()),
        kind_of(path) == "text",
        math.log1p(path.count("/")),
        math.log(outline.chunk_starts[-1]),
        math.log1p(outline.definition_count),
    ]
