"""Reading a statement: which of its words it affirms, which it refuses, and which it gives up."""

import re
from functools import lru_cache
from typing import NamedTuple

from foreword.memory.language import cues, slots
from foreword.memory.language.vocabulary import topic_terms

MAX_CLAIM_CHARS = 2000

CLAUSE_BREAK = re.compile(
    r"[,;:.!?)](?:\s|$)|[(，。；：、！—–]| - |\b(?=(?:but|because|since|so|unless|sondern|sino)\b)"
)
# After these comes where a rule applies: "in Makefiles", "for the frontend".
LIMITING = re.compile(
    r"\b(?:in|for|(?<!now )on|when|if|until|under|inside|für|im|bei|pour|dans|para|en|для)\s"
)
NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_AS_DIGITS = {topic_terms(word)[0]: str(n) for n, word in enumerate(NUMBER_WORDS, 2)}
_AND = re.compile(r"\band\b")
_MOVED = re.compile(r"(?:switch|mov|migrat|chang)\w+ (.*?)(?:away from|from|off)")
WE = re.compile(r"(?:\S+ ){0,5}(?:we|i)\b")
# Words that announce a rule or date it, and are no part of it.
_FRAMING = frozenset(
    topic_terms("""
    update change plan amendment correction new decision convention policy agreed chose settled
    switch moved scratch mind reminder note record fyi repo repository project codebase
    future keep longer dropped rejected team said told entirely completely altogether recently
    last week month yesterday
    """)
)


class Claim(NamedTuple):
    said: str
    text: str  # plain
    words: tuple[str, ...]  # in order, without those of any reason given
    affirmed: frozenset[str]
    refused: frozenset[str]
    abandoned: frozenset[str]  # refused, and said to have held before
    # Beside what is abandoned, the words that say where: "moved *sessions* from Redis to Postgres".
    abandoned_in: frozenset[str]
    is_amendment: bool

    @property
    def is_outright(self) -> bool:
        """An amendment beyond doubt. "From now on" opens new rules as often as it amends."""
        return bool(self.abandoned or cues.AMENDING.search(cues.STANDING.sub("", self.text)))

    @property
    def is_declared(self) -> bool:
        """It announces a rule or a change, where "now" and "actually" may only be ways to talk."""
        return bool(
            (self.abandoned and WE.match(self.text))
            or cues.STANDING.search(self.text)
            or cues.CORRECTING.search(self.text)
        )

    @property
    def numbers(self) -> frozenset[str]:
        return frozenset(word for word in self.affirmed if word.isdigit())


@lru_cache(maxsize=1024)
def claim(statement: str) -> Claim:
    text = cues.plain(statement[:MAX_CLAIM_CHARS]).removeprefix("important")
    words: list[str] = []
    affirmed: set[str] = set()
    refused: set[str] = set()
    abandoned: set[str] = set()
    abandoned_in: set[str] = set()
    for clause in CLAUSE_BREAK.split(text):
        if words and cues.REASON.match(clause.strip()):
            continue
        kept, denied, place = _sides(clause, statement)
        words += [word for word in words_of(clause) if word in kept or word in denied]
        affirmed.update(kept)
        refused.update(denied)
        if place is not None:
            abandoned.update(denied)
            abandoned_in.update(place)
    return Claim(
        statement,
        text,
        tuple(dict.fromkeys(words)),
        frozenset(affirmed),
        frozenset(refused - affirmed),
        frozenset(abandoned - affirmed),
        frozenset(abandoned_in),
        bool(abandoned or cues.AMENDING.search(text)),
    )


def _sides(clause: str, said: str) -> tuple[list[str], list[str], list[str] | None]:
    """The words that a clause affirms, those that it refuses and, if those held before, where."""
    giving_up = cues.ABANDONING.search(clause)
    if cue := cues.NEGATED.search(clause):
        return (
            words_of(clause[cue.end() :]),
            words_of(clause[: cue.start()]),
            [] if giving_up else None,
        )
    if giving_up:
        return _abandonment(clause, giving_up, said)
    if cue := cues.NEGATING.search(clause):
        before, denied = words_of(clause[: cue.start()]), words_of(clause[cue.end() :])
        return before, denied, before if clause.rstrip().endswith(("anymore", "any more")) else None
    return words_of(clause), [], None


def _abandonment(
    clause: str, cue: re.Match[str], said: str
) -> tuple[list[str], list[str], list[str]]:
    """Reads "SUBJECT moved OBJECT from THING to SUCCESSOR for PURPOSE", with any part missing."""
    subject, rest = clause[: cue.start()], clause[cue.end() :]
    is_ceasing = cues.CEASING.match(cue[0])
    if is_ceasing and LIMITING.match(rest.lstrip()):  # "Redis nicht mehr für Sitzungen"
        subject, rest = "", subject + rest
    link = (_AND if is_ceasing else cues.SUCCESSOR).search(rest)
    thing, after = (rest[: link.start()], rest[link.end() :]) if link else (rest, "")
    if not words_of(thing):  # "Docker was replaced by systemd"
        subject, thing = "", subject
    if link and link[0] == "for" and slots.is_purpose(after, said):
        thing, after = rest, ""
    purpose = "" if link and link[0] == "and" else " ".join(LIMITING.split(after)[1:])
    moved = _MOVED.fullmatch(cue[0])
    place = words_of(f"{subject} {moved[1] if moved else ''} {purpose}")
    return place + words_of(after), words_of(thing), place


def words_of(text: str) -> list[str]:
    found = topic_terms(text if text.isascii() else _without_unspaced_cues(text))
    return [_AS_DIGITS.get(word, word) for word in found if word not in _FRAMING]


def _without_unspaced_cues(text: str) -> str:
    for cue in (cues.STANDING, cues.ABANDONING, cues.ABSOLUTE, cues.NEGATING, cues.AMENDING):
        text = cue.sub(lambda match: match[0] if " " in match[0] else " ", text)
    return text
