"""What kind of file it is, whatever the question."""

import math
import re

from foreword.code.analysis.languages import is_test, kind_of
from foreword.code.analysis.records import stem_of

_PATTERNS = {
    "example": re.compile(
        r"(?i)(^|/)_?(examples?|samples?|demos?|docs?|docs_src|bench\w*|tutorials?|fuzz\w*)/"
        r"|[._-](benchmark|bench|example)s?\."
    ),
    "borrowed or old": re.compile(
        r"(?i)(^|/)_?(vendor(ed)?|third_?party|extern(al)?|legacy|deprecated|compat|migrations)[/.]"
    ),
    "declarations": re.compile(r"\.(h|hh|hpp|hxx|d\.[cm]?ts|pyi|mli)$"),
}
_TEST_MARK = re.compile(r"^tests?_|[._-](tests?|spec)$|(?<=[a-z])(Tests?|Spec)$")

NAMES = ("test", "prose", *_PATTERNS, "depth", "length", "long name")
TEST_NAMES = ("{}_test", "test_{}", "{}.test", "{}.spec", "{}_spec", "{}test", "{}tests")


def traits_of(path: str, line_count: int, name_parts: int) -> list[float]:
    """In the order of `NAMES`."""
    return [
        is_test(path),
        kind_of(path) == "text",
        *(bool(pattern.search(path)) for pattern in _PATTERNS.values()),
        math.log1p(path.count("/")),
        math.log(line_count),
        math.log1p(name_parts),
    ]


def subject_of(path: str) -> str:
    """The same for a file and its test."""
    return _TEST_MARK.sub("", stem_of(path)).lower().lstrip("_")
