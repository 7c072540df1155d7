"""Signals from what kind of file it is, and from how files refer to each other."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foreword.code.analysis.forward_index import Role, hashes_of
from foreword.code.analysis.languages import is_prose, is_test, kind_of
from foreword.code.analysis.records import stem_of
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.signals import Floats, Signals, relative, shares
from foreword.code.ranking.signals.postings import Candidates
from foreword.text import tokens

TEST_NAMES = ("{}_test", "test_{}", "{}.test", "{}.spec", "{}_spec", "{}test", "{}tests")
# How much more the best-worded candidates' references count than the others'.
SHARPNESS = 8
CACHED_NAMES = 3000

_EXAMPLE = re.compile(
    r"(?i)(^|/)_?(examples?|samples?|demos?|docs?|docs_src|bench\w*|tutorials?|fuzz\w*)/"
    r"|[._-](benchmark|bench|example)s?\."
)
_VENDORED = re.compile(
    r"(?i)(^|/)_?(vendor(ed)?|third_?party|extern(al)?|legacy|deprecated|compat|migrations)[/.]"
)
_TEST_AFFIX = re.compile(r"^tests?_|[._-](tests?|spec)$|(?<=[a-z])(Tests?|Spec)$")
_WORD = re.compile(r"\w+")


class Name(NamedTuple):
    """What a path says. The examples are for `tests/test_rate_limits.py`."""

    term: str  # testratelimit, as other files would have it
    parts: tuple[str, ...]  # test, rate, limit
    kinds: tuple[bool, ...]  # a test, documentation, configuration, an example or vendored


@lru_cache(CACHED_NAMES)
def name_of(path: str) -> Name:
    parts = tokens.parts("_".join(_WORD.findall(stem_of(path))))
    is_docs = is_prose(path)
    is_configuration = kind_of(path) == "text" and not is_docs
    is_peripheral = (not is_docs and _EXAMPLE.search(path)) or _VENDORED.search(path)
    kinds = is_test(path), is_docs, is_configuration, is_peripheral
    term = tokens.stem("".join(parts) or "_")
    return Name(term, tuple(map(tokens.stem, parts)), tuple(map(bool, kinds)))


@lru_cache(CACHED_NAMES)
def subject_of(path: str) -> str:
    """The same for a file and its test."""
    return _TEST_AFFIX.sub("", stem_of(path)).lower().lstrip("_")


def kinds(prompt: Prompt, candidates: Candidates) -> Signals:
    paths = candidates.paths
    test, docs, configuration, aside = np.array([name_of(p).kinds for p in paths], np.float64).T
    is_asked = [any(kind.path.search(path) for kind in prompt.wanted_kinds) for path in paths]
    return {
        "is a test file": test,
        "is documentation": docs,
        "is configuration": configuration,
        "is an example or vendored": aside,
        "folder depth": np.log1p([path.count("/") for path in paths]),
        "file length": np.log([file.outline.chunk_starts[-1] for file in candidates.files]),
        "prompt mentions tests": test * ("test" in prompt.prose_terms),
        "prompt asks for tests": test * prompt.wants_tests,
        "prompt asks for docs": docs * prompt.wants_docs,
        "prompt asks for its kind": np.array(is_asked, np.float64),
        "is no source file for an issue": np.maximum(test, docs + configuration) * prompt.is_issue,
    }


def references(reader: Reader, candidates: Candidates, fit: Floats) -> Signals:
    """`fit` is how well each candidate matches the prompt's words."""
    terms = [name_of(path).term for path in candidates.paths]
    mentions = candidates.first_counts(hashes_of(terms), Role.BODY) > 0
    np.fill_diagonal(mentions, False)
    rarity = np.array([reader.idf(reader.count("body", term)) for term in terms])
    rarity /= math.log(reader.size + 2)
    return {
        "often imported": np.log1p([reader.count("imports", term) for term in terms]),
        "mentioned by best files": shares(np.exp(SHARPNESS * relative(fit))) @ mentions * rarity,
    }
