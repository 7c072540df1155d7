"""Whether a later statement repeats an earlier one, takes its place, or stands beside it.

Dropping a rule that still holds is worse than keeping two, so doubt means that both stay.
"""

import re
from collections.abc import Set
from typing import Literal

from foreword.memory.language import cues, slots
from foreword.memory.language.claims import (
    CLAUSE_BREAK,
    LIMITING,
    MAX_CLAIM_CHARS,
    NUMBER_WORDS,
    WE,
    Claim,
    claim,
    words_of,
)
from foreword.memory.language.vocabulary import topic_terms, weight

MAX_SUBJECT_TERMS = 12
MAX_TERSE_TERMS = 3
MAX_SHORT_TERMS = 6
# Shares of the shorter statement's words, by weight.
FAIR_SHARE = 0.3
SAME_MATTER_SHARE = 0.5
RESTATED_SHARE = 0.75
ECHO_SHARE = 0.6
MIN_FRAME_WEIGHT = 0.7
MIN_AMENDED_WEIGHT = 1.3
MAX_DIFFERING_WEIGHT = 2.0
SAME_MATTER_COSINE = 0.55
PARAPHRASE_COSINE = 0.9

# After these comes the one thing that was chosen: "deploy with Docker", "the database is MySQL".
_CHOOSING = re.compile(
    r"\b(?:us(?:e|es|ing)|prefer|with|via|is|are|as|to|(?:runs?|lives?|stored|hosted) (?:on|in)"
    r"|mit|verwende\w*|nutze\w*|ist|avec|utilis\w+|est|con|com|usa\w*|es|используе\w+|через)\s|用"
)
_NUMBER = rf"(\d[\d.,]*|\b(?:{'|'.join(NUMBER_WORDS)})\b)"
_AMOUNT = re.compile(
    r"(?:\b(?:is|are|be|to|of|at|after|within|than|most|least|exactly|every|port|version"
    rf"|nach|auf|ist|après|est|à|es|a|через|до)\b|[=:在为是]) ?(?:(?:now|only|about) )?{_NUMBER}"
    rf"|\b(?:us(?:e|es)|(?:the|our) [^,]{{3,40}} is) (?:[a-z]+ )?{_NUMBER}"
    rf"|{_NUMBER}[ -]?(?:%|[kmg]i?b\b|m?s\b|sec|min|hour|day|week|month|times|char|space|attempt)"
)
# What stands before these is the subject: "API errors use", "sessions must".
_PREDICATE = re.compile(
    r"\b(?:is|are|was|were|us(?:e|es)|must|should|runs?|go(?:es)?|lives?|ha(?:s|ve))\b"
)
_ADDING = re.compile(r"\w (?:also|too|as well)\b|\bin addition\b")

Relation = Literal["repeats", "supersedes", "unrelated"]


def relation(earlier: str, later: str, cosine: float | None = None) -> Relation:
    if _are_far_apart(earlier, later):
        return "unrelated"
    old, new = claim(earlier), claim(later)
    shared = set(old.words).intersection(new.words)
    if len(old.words) == len(new.words) == 1 and slots.are_rivals(old.affirmed, new.affirmed):
        return "repeats" if shared else "supersedes"
    if not shared or _mass(shared) < min(MIN_FRAME_WEIGHT, _mass(old.words), _mass(new.words)):
        return "unrelated"
    if _mass(new.abandoned & old.affirmed) >= 1:
        # "The field was moved from Django to its own package" does not give up Django.
        is_ours = WE.match(new.text) or len(new.affirmed) <= MAX_TERSE_TERMS or len(shared) > 1
        return "supersedes" if is_ours and gives_up(new, set(old.words)) else "unrelated"
    if _reverses(old, new):
        return "supersedes"
    if _repeats(old, new, cosine or 0):
        return "repeats"
    if slots.count_swapped(old.text, new.text) > 1:
        return "unrelated"
    if _changes_one_value(old, new):
        return "supersedes"
    if _applies_elsewhere(old, new):
        return "unrelated"
    is_changed = _is_reordered(old, new) or _changes_amount(old, new)
    return "supersedes" if is_changed or _corrects(old, new, cosine or 0) else "unrelated"


def restates(text: str, statement: str) -> bool:
    """Whether `text` has most of the words of `statement`, whatever else it says."""
    words = claim(statement).words
    shared = set(words) & set(words_of(text))
    return len(shared) >= min(2, len(words)) and _mass(shared) >= ECHO_SHARE * _mass(words) > 0


def _are_far_apart(earlier: str, later: str) -> bool:
    """Most pairs are, and this costs far less than reading them as claims."""
    if max(len(earlier), len(later)) > MAX_CLAIM_CHARS:
        return True
    first, second = set(topic_terms(earlier)), set(topic_terms(later))
    is_terse = min(len(first), len(second)) <= MAX_SHORT_TERMS
    return not is_terse and _mass(first & second) < MIN_AMENDED_WEIGHT


def _mass(words: Set[str] | tuple[str, ...]) -> float:
    return sum(map(weight, words))


def _overlap(old: Claim, new: Claim) -> float:
    return _mass(set(old.words) & set(new.words)) / min(_mass(old.words), _mass(new.words))


def _reverses(old: Claim, new: Claim) -> bool:
    """One refuses what the other affirms."""
    if not new.is_declared and _mass(set(new.words) ^ set(old.words)) > MAX_DIFFERING_WEIGHT:
        return False
    is_exception = _mass(set(_after(LIMITING, new)) - set(old.words)) >= 1
    needed = FAIR_SHARE if new.is_amendment else SAME_MATTER_SHARE
    is_aside = _mass(set(old.words) & set(new.words)) < needed * _mass(old.words)
    if is_exception or is_aside or _applies_elsewhere(old, new):
        return False
    for refusing, affirming in ((new, old), (old, new)):
        contested = refusing.refused & affirming.affirmed
        is_direct = contested and _mass(contested) >= RESTATED_SHARE * _mass(refusing.refused)
        is_swap = contested and affirming.refused & refusing.affirmed
        # "Rebase on main before you push" has the words of "never push to main", but another verb.
        is_same_act = affirming.words[0] in refusing.refused | {refusing.words[0]} and (
            len(contested) > 1 or len(affirming.words) <= MAX_TERSE_TERMS
        )
        is_same_act |= new.is_declared and not contested.isdisjoint(_chosen(affirming))
        if (is_swap or (is_direct and is_same_act)) and _mass(contested) >= MIN_FRAME_WEIGHT:
            return True
    return False


def gives_up(new: Claim, words: Set[str]) -> bool:
    """Whether it abandons what a text of these words has, and not only for some other use."""
    thing = new.abandoned & words
    if _mass(thing) < 1:
        return False
    place = (new.abandoned | new.abandoned_in) - thing
    if any(map(str.isdigit, place - words)):  # another version
        return False
    if _mass(words - thing) < MIN_FRAME_WEIGHT:  # "We use MySQL" names no use
        return new.abandoned == thing
    return _mass(place - words) <= _mass(place & words)


def _repeats(old: Claim, new: Claim, cosine: float) -> bool:
    if not (new.numbers <= old.numbers and new.refused.isdisjoint(old.affirmed)):
        return False
    if not new.affirmed.isdisjoint(old.refused) or _is_reordered(old, new):
        return False
    added, left_out = set(new.words) - set(old.words), set(old.words) - set(new.words)
    if new.is_amendment and (added or _mass(left_out & old.affirmed) >= 1):
        return False
    if added and left_out:
        return cosine >= PARAPHRASE_COSINE and max(_mass(added), _mass(left_out)) < 1
    return _mass(added) < 1 and _mass(left_out) <= _mass(new.words) and not _narrows(old, new)


def _is_reordered(old: Claim, new: Claim) -> bool:
    """Lint before tests, tests before lint and lint after tests have the same words."""
    first, second = (re.findall(r"\b(?:before|after|over)\b", c.text) for c in (old, new))
    if not (first and second) or set(old.words) != set(new.words):
        return False
    if first != second:
        return old.words == new.words
    link = re.compile(f"{first[0]} ")
    return _after(link, old)[:1] != _after(link, new)[:1]


def _changes_one_value(old: Claim, new: Claim) -> bool:
    """The same sentence, with another tool, name or place in it."""
    left_out, added = set(old.words) - new.affirmed, new.affirmed - set(old.words)
    if not left_out <= old.affirmed or _ADDING.search(old.text) or _ADDING.search(new.text):
        return False
    if all(map(str.isdigit, left_out)) or not (before := slots.of(old.said, left_out)):
        return False
    frame = words_of(f"{before.before} {before.after}")
    if _mass(new.affirmed.intersection(frame)) < MIN_FRAME_WEIGHT:
        return False
    after = slots.of(new.said, added)
    if not after:  # the new value may be made of words that the old sentence has
        return not added and new.is_amendment and before.is_name and slots.may_hold_one(before)
    if slots.holds_one(before, after):
        return True
    if before.link and after.link not in (before.link, "to", ""):  # "with Docker", "on Fridays"
        return False
    if cues.CORRECTING.search(new.text) and not before.is_subject:
        return "instead" in new.text or not before.is_limit
    if "instead" in new.text or (slots.IN_CHARGE.match(before.after) and new.is_amendment):
        return after.is_subject
    is_hinted = new.is_outright or (new.is_amendment and before.is_name and after.is_name)
    return is_hinted and slots.may_hold_one(before) and slots.may_hold_one(after)


def _corrects(old: Claim, new: Claim, cosine: float) -> bool:
    """It announces a change, and is about the same matter in whatever words."""
    if not (old.affirmed and new.affirmed):  # prohibitions add up
        return False
    shared = set(old.words) & set(new.words)
    drops_choice = not _chosen(old) <= shared
    is_certain = (new.abandoned and WE.match(new.text)) or cues.OVERRULING.search(new.text)
    # "Instead" and "actually" are everyday words, and count only beside the rule's own opening.
    if not (is_certain or old.words[0] in new.words[:2] or len(set(old.words) - shared) <= 1):
        return False
    if not (is_certain or cues.CORRECTING.search(new.text)):
        # A hint amends only a sentence that is much the same.
        longer = max(_mass(old.words), _mass(new.words))
        is_alike = _mass(shared) >= max(MIN_AMENDED_WEIGHT, SAME_MATTER_SHARE * longer)
        return new.is_outright and is_alike and drops_choice
    if drops_choice and _chosen(new) - shared and _mass(shared - new.refused) >= 1:
        return _mass(shared) >= FAIR_SHARE * _mass(old.words) or cosine >= SAME_MATTER_COSINE
    enough = max(MIN_AMENDED_WEIGHT, FAIR_SHARE * _mass(old.words))
    return _mass(shared) >= enough and _overlap(old, new) >= SAME_MATTER_SHARE


def _changes_amount(old: Claim, new: Claim) -> bool:
    shared = set(old.words) & set(new.words)
    if not (old.numbers and new.numbers) or old.numbers == new.numbers or _mass(shared) < 1:
        return False
    other_words = {word for word in set(old.words) ^ set(new.words) if not word.isdigit()}
    if _mass(other_words) < 1 and old.numbers ^ new.numbers <= _amounts(old) | _amounts(new):
        return True
    needed = FAIR_SHARE if new.is_outright else ECHO_SHARE
    is_more_than_a_unit = _mass(shared) >= MIN_AMENDED_WEIGHT or old.words[0] in shared
    return new.is_amendment and is_more_than_a_unit and _overlap(old, new) >= needed


def _amounts(statement: Claim) -> set[str]:
    """Its numbers that measure something. The others name something, as in "queue 2"."""
    return {word for found in _AMOUNT.findall(statement.text) for word in words_of(" ".join(found))}


def _chosen(statement: Claim) -> set[str]:
    return set(_after(_CHOOSING, statement))


def _after(marker: re.Pattern[str], statement: Claim) -> list[str]:
    """The first word that follows each marker."""
    following = (statement.text[match.end() :] for match in marker.finditer(statement.text))
    return [word for rest in following for word in words_of(rest[:60])[:1]]


def _narrows(old: Claim, new: Claim) -> bool:
    """Only one of the two says where it applies."""
    differing = set(old.words) ^ set(new.words)
    limits = {*_after(LIMITING, old), *_after(LIMITING, new), old.words[0], new.words[0]}
    return _mass(limits & differing) >= 1


def _applies_elsewhere(old: Claim, new: Claim) -> bool:
    """Each names a subject or a place that the other does not."""
    first, second = _leading(old), _leading(new)
    if first and second and first != second:
        # An amendment names its rule loosely: "the limit is now 25".
        is_loose = new.is_outright and second <= set(old.words)
        if not is_loose and (_mass(first ^ second) >= 1 or (first - second and second - first)):
            return True
    return bool(_subjects(old) - set(new.words)) and bool(_subjects(new) - set(old.words))


def _leading(statement: Claim) -> set[str]:
    """The subject, where the verb after it is plain to see."""
    subject, *predicate = _PREDICATE.split(statement.text.rpartition(": ")[2], maxsplit=1)
    words = words_of(CLAUSE_BREAK.split(subject)[-1]) if predicate else []
    return set(words) - statement.refused if len(words) <= MAX_SUBJECT_TERMS else set()


def _subjects(statement: Claim) -> set[str]:
    named = {statement.words[0], *_after(LIMITING, statement)} & set(statement.words)
    return named - _chosen(statement) - statement.numbers
