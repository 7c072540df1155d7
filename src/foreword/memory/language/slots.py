"""Two sentences that differ in one place: whether that place has room for only one value.

"The release manager is Dana" does, and "Alice likes tea" does not.
"""

import re
from collections.abc import Set
from difflib import SequenceMatcher
from typing import NamedTuple

from foreword.memory.language import cues
from foreword.memory.language.vocabulary import topic_terms

MAX_VALUE_WORDS = 3

_ARTICLE = re.compile(r"(?:\b(?:the|an?|now|always|only|all) )+$")
_USING = re.compile(r"\b(?:us(?:e|es|ing)|prefers?|verwende\w*|nutze\w*|utilis\w+|usa\w*) $")
_MEANS = re.compile(
    r"\b(?:deploy|ship|build|built|test|format|lint|indent|install|manage|bundle|hash|sign|serve"
    r"|start|prefix|encrypt|compress|authenticate)\w* (?:\S+ ){0,3}(?:with|via|using|through) $"
    r"|\b(?:runs?|lives?|stored?|hosted|hosts?|kept|written|based|deployed) (?:\S+ ){0,3}"
    r"(?:on|in|at|as) $|\b(?:defaults?|set|pinned) to $|\b(?:named|called) $"
    r"|\b(?:be|is|are) in $|\b(?:mit|avec|con|через) $"
)
IN_CHARGE = re.compile(r"(?:owns|leads|maintains|manages)\b")
_BEING = re.compile(r"\b(?:is|are|be|ist|est|es) $")
_THE_ONE = re.compile(r"\b(?:default|favou?rite|preferred|primary|main|current|name|codename)\b")
_WHERE_IT_APPLIES = re.compile(r"\b(?:for|when|für|pour|para|для) $|\buse .* (?:in|on) $")
_LINKING = re.compile(r"\b(in|on|at|to|as|by|with|via|from) $")
_NAME = re.compile(r"[A-Z\d`]|\w[-_./]\w|\w[-_/](?!\w)")
# A project has one of each, as a rule.
_RIVALS = [
    frozenset(topic_terms(line))
    for line in (
        "npm pnpm yarn bun",
        "pip pipenv poetry uv conda",
        "mysql mariadb postgres postgresql sqlite mongodb",
        "jest vitest mocha",
        "pytest unittest",
        "react vue svelte angular",
        "django flask fastapi",
        "webpack vite rollup parcel",
        "maven gradle",
        "tabs spaces",
    )
]
_TOOLS = frozenset(topic_terms("kubernetes systemd redis requests pandas rails jenkins")).union(
    *_RIVALS
)
_PURPOSE = re.compile(
    r"(?:the|our|all|any|new|ci)\b"
    r"|(?:[\w-]+ ){0,2}(?P<noun>[a-z]+(?:s|ing|ion|ment|age)|auth|search|prod|dev|cache|queue)\b"
)
_UNIT = re.compile(r"(?:[kmg]i?b|m?s|sec\w*|min\w*|hours?|days?|weeks?|months?|years?)\W*")


class Slot(NamedTuple):
    before: str
    value: str  # in its own letter case
    after: str
    terms: Set[str]

    @property
    def is_subject(self) -> bool:
        return not topic_terms(self.before) and not _USING.search(self.before)

    @property
    def is_limit(self) -> bool:
        """It says where the rule applies."""
        return bool(_WHERE_IT_APPLIES.search(self.before))

    @property
    def link(self) -> str:
        """The preposition before it, if any."""
        found = _LINKING.search(self.before)
        return found[1] if found else ""

    @property
    def is_name(self) -> bool:
        return bool(_NAME.search(self.value))


def of(statement: str, terms: Set[str]) -> Slot | None:
    """Where these terms first stand, if they stand together."""
    words, unseen, places = statement.split(), set(terms), []
    for at, word in enumerate(words):
        if found := unseen.intersection(topic_terms(word)):
            unseen -= found
            places.append(at)
    if not places or places[-1] - places[0] >= MAX_VALUE_WORDS:
        return None
    start, end = places[0], places[-1] + 1
    before, after = (cues.plain(" ".join(part)) for part in (words[:start], words[end:]))
    return Slot(_ARTICLE.sub("", f"{before} "), " ".join(words[start:end]), after, terms)


def is_purpose(phrase: str, said: str) -> bool:
    """What follows "dropped Redis for" is a use of it ("sessions") or its successor ("Valkey")."""
    found = _PURPOSE.match(phrase.strip())
    if not found or not _TOOLS.isdisjoint(topic_terms(phrase)[:1]):
        return False
    return not found["noun"] or found["noun"] in said  # unless it was written with a capital


def count_swapped(first: str, second: str) -> int:
    """In how many places one sentence has another word than the other, as in a filled-in form.

    An amendment changes one thing: "Retry emails 5 times" leaves "Retry payments 3 times" alone.
    """
    old, new = ([word.rstrip(".,;:!") for word in text.split()] for text in (first, second))
    count = 0
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if not 0 < end - start == new_end - new_start <= MAX_VALUE_WORDS:
            continue
        pairs = zip(old[start:end], new[new_start:new_end], strict=True)
        count += len({a[:1].isdigit() for a, b in pairs if _are_other_things(a, b)})
    return count


def _are_other_things(first: str, second: str) -> bool:
    terms = topic_terms(first), topic_terms(second)
    return all(terms) and terms[0] != terms[1] and not _UNIT.fullmatch(first)


def are_rivals(first: Set[str], second: Set[str]) -> bool:
    return any(first & rivals and second & rivals for rivals in _RIVALS)


def holds_one(old: Slot, new: Slot) -> bool:
    """With no word of a change, the new value still displaces the old."""
    if old.is_limit:
        return False
    if old.is_subject or new.is_subject:
        return all(slot.after.startswith(("is the ", "is now the ")) for slot in (old, new))
    if are_rivals(old.terms, new.terms):
        return True
    if _USING.search(old.before) and _USING.search(new.before):
        return bool(set(topic_terms(old.after)) & set(topic_terms(new.after)))  # for one purpose
    if _BEING.search(old.before) and _BEING.search(new.before):
        is_definite = re.search(r"\b(?:the|our|my)\b|'s\b", old.before)
        return bool(_THE_ONE.search(old.before) or (is_definite and old.is_name and new.is_name))
    return bool(_MEANS.search(old.before) and _MEANS.search(new.before))


def may_hold_one(old: Slot) -> bool:
    """A word such as "now" is enough to change it."""
    if old.is_subject or old.is_limit:
        return False
    return old.is_name or any(marker.search(old.before) for marker in (_USING, _BEING, _LINKING))
