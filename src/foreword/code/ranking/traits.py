"""What kind of file it is, whatever the question."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from foreword.code.analysis.languages import is_test, kind_of
from foreword.code.analysis.records import stem_of
from foreword.text import tokens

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

_WORD = re.compile(r"\w+")

NAMES = ("test", "prose", *_PATTERNS, "depth", "long name", "length")
TEST_NAMES = ("{}_test", "test_{}", "{}.test", "{}.spec", "{}_spec", "{}test", "{}tests")


class Name(NamedTuple):
    """What a path says. The examples are for `tests/test_rate_limits.py`."""

    flat: str  # testratelimits
    term: str  # testratelimit, as other files would have it
    parts: tuple[str, ...]  # test, rate, limit
    subject: str  # rate_limits
    traits: tuple[float, ...]  # in the order of `NAMES`, but for the last


@lru_cache(maxsize=2000)
def name_of(path: str) -> Name:
    parts = tokens.parts("_".join(_WORD.findall(stem_of(path))))
    traits = (
        is_test(path),
        kind_of(path) == "text",
        *(bool(pattern.search(path)) for pattern in _PATTERNS.values()),
        math.log1p(path.count("/")),
        math.log1p(len(parts)),
    )
    flat = "".join(parts)
    return Name(
        flat, tokens.stem(flat or "_"), tuple(map(tokens.stem, parts)), subject_of(path), traits
    )


def subject_of(path: str) -> str:
    """The same for a file and its test."""
    return _TEST_MARK.sub("", stem_of(path)).lower().lstrip("_")
