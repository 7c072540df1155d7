"""What the gate knows of a prompt as a whole: how it is worded, and how well anything fits it."""

import math
from collections.abc import Mapping

from foreword.code.ranking.matches import Floats
from foreword.code.ranking.vocabulary import ASKING, CHATTER, GIT, OURS, PERSONAL, PROGRAMMING
from foreword.code.ranking.wording import Wording

OPENING_TERMS = 30
# Past this size, a chance match is no likelier.
MANY_FILES = 400


def describe(
    wording: Wording, signals: Mapping[str, Floats], files: int, touched: int | None
) -> dict[str, float]:
    """`touched` is how many files the session has touched, if the prompt is a follow-up."""
    question, known = wording.question, wording.known_share
    sequence = question.sequence or [""]
    opening = sequence[:OPENING_TERMS]
    best = {name: float(values.max()) for name, values in signals.items()}
    meaning = signals.get("meaning of part")
    return {
        "words": math.log1p(question.word_count),
        "one word": float(question.word_count == 1),
        "chatter": sum(term in CHATTER for term in sequence) / len(sequence),
        "personal": sum(term in PERSONAL for term in sequence) / len(sequence),
        "about git": float(not GIT.isdisjoint(opening)),
        "about programming": float(not PROGRAMMING.isdisjoint(opening)),
        "about us": float(not OURS.isdisjoint(opening)),
        "asks how": float(opening[0] in ASKING),
        "asks where": float(opening[0] == "where"),
        "known terms": math.log1p(len(wording.terms)),
        "share known": known,
        "covered by one file": best["words covered"] * known,
        "covered by one chunk": best["best chunk"] * known,
        "words in one file": best["words in file"],
        "words in one file's names": best["words in names"],
        "has word pairs": best["word pairs"],
        "has file name": best["whole file name"],
        "has part of file name": min(1, 4 * best["file name"]),
        "has definition name": best["definition name"],
        "has symbol": min(best["defines symbol"], 1),
        "has path": best["path named"],
        "has meaning": 0.0 if meaning is None else float(meaning.max()),
        "meaning stands out": 0.0 if meaning is None else float(meaning.max() - meaning.mean()),
        "files": math.log1p(min(files, MANY_FILES)),
        "later turn": float(touched is not None),
        "files touched": math.log1p(touched or 0),
    }
