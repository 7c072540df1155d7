"""Features of a prompt as a whole: how it is worded, and how well any file fits it."""

import math

import numpy as np

from foreword.code.analysis.forward_index import Role
from foreword.code.ranking.prompt import CHATTER, PROCESS, QUESTION_WORDS
from foreword.code.ranking.signals import Signals
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.signals.words import WordMatches
from foreword.text import tokens

OPENING_TERMS = 30
MANY_FILES = 400  # past this size, an accidental match is no likelier

_NAME_ROLES = Role.NAME, Role.FUNCTION, Role.TYPE
_PERSONAL = frozenset(tokens.terms("i me my we our you it this that"))
_OURS = frozenset(tokens.terms("we our"))
_PROGRAMMING = frozenset(
    tokens.terms("""
    add broken bug class code crash debug defined error exception explain extend fail file fix
    function handle implement logic method module refactor rename return review support test update
    """)
)


def of(
    words: WordMatches, signals: Signals, files: int, session: Session, is_follow_up: bool
) -> dict[str, float]:
    query, prompt = words.query, words.query.prompt
    sequence = prompt.sequence or [""]
    opening = sequence[:OPENING_TERMS]
    best = dict(zip(signals, np.array(list(signals.values())).max(axis=1).tolist(), strict=True))
    return {
        "words": math.log1p(prompt.word_count),
        "one word": float(prompt.word_count == 1),
        "issue": float(prompt.is_issue),
        "chatter": sum(term in CHATTER for term in sequence) / len(sequence),
        "about process": len(PROCESS & prompt.terms.keys()) / (len(prompt.terms) or 1),
        "personal": sum(term in _PERSONAL for term in sequence) / len(sequence),
        "about programming": float(not _PROGRAMMING.isdisjoint(opening)),
        "about us": float(not _OURS.isdisjoint(opening)),
        "asks how": float(opening[0] in QUESTION_WORDS),
        "asks where": float(opening[0] == "where"),
        "known terms": math.log1p(len(query.terms)),
        "share known": query.known_share,
        "share in one file": best["share of words found"] * query.known_share,
        "has key words": math.log1p(words.most_key_words(Role.BODY)),
        "has key words in names": math.log1p(words.most_key_words(*_NAME_ROLES)),
        "has phrases": best["phrases of title or error"],
        "has file name": best["whole file name"],
        "has symbol": min(best["defines symbol"], 1),
        "has path": best["path in prompt"],
        "has meaning": best.get("meaning of best part", 0.0),
        "files": math.log1p(min(files, MANY_FILES)),
        "foreign script": prompt.foreign_share,
        "paths named": math.log1p(len(query.paths)),
        "follow-up": float(is_follow_up),
        "earlier prompts": math.log1p(session.earlier_prompts),
    }
