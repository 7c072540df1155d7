"""How much a stored text bears on a prompt, and whether that is enough to inject it.

Both signals are on fixed scales, a cosine of meaning and a cosine of weighted words, so one gate
serves a store of three texts and one of ten thousand.
"""

import math
from collections.abc import Callable, Collection
from functools import cache, lru_cache
from typing import NamedTuple

from foreword.memory.language import fields
from foreword.memory.language.vocabulary import (
    PAIR_WEIGHT,
    is_foreign,
    is_unspaced,
    topic_terms,
    weight,
)

MAX_PROMPT_CHARS = 4000
MAX_PROMPT_TERMS = 96
MAX_KEYWORDS = 32

WORDS_WEIGHT = 0.6
# A shared word raises the model's cosine too, and must not count twice.
SHARED_WORD_DISCOUNT = 0.1
UNSHARED_BONUS = 0.06
SAME_FIELD_BONUS = 0.14
# It also does where the word is in every other message of the project, and then means nothing.
COMMONPLACE_DISCOUNT = 0.25
# An English model finds any two texts of another language alike.
FOREIGN_DISCOUNT = 0.22
FOREIGN_COSINE = 0.85
# Without the model, words stand in for meaning at this rate.
WORDS_ALONE_WEIGHT = 1.4
STATEMENT_WORDS_WEIGHT = 1.6  # for a text of up to `MAX_STATEMENT_TERMS`
# Most pairs of characters in an unspaced script straddle two words.
PAIR_SIZE = 0.3
# Past this weight of words, a text counts as longer only by the square root.
SHORT_TEXT_SIZE = 6.0

# A word is rare up to this share of the store's texts. Small stores are padded to say little.
RARE_SHARE = 0.004
PADDING = 800
RARITY_POWER = 1.6
# In a crowded store something is always near. Cosines count from where the crowd starts.
USUAL_CROWD_COSINE = 0.22
CROWD_DISCOUNT = 0.6
# Among thousands of memories, chance also lifts one well above the crowd. So between these two
# sizes of store the gate rises with the crowd's cosine, by at most `MAX_GATE_RISE`.
SMALL_STORE, LARGE_STORE = 100, 10_000
GATE_RISE, MAX_GATE_RISE = 0.5, 0.12

# The longer a prompt, the more it resembles by chance.
LENGTH_DISCOUNT = 0.01
# One text that holds most of the other's words is near it, however long it is.
COVERED_WEIGHT = 0.7
MIN_COVERING_WEIGHT = 1.9
MAX_STATEMENT_TERMS = 20

BREADTH_WEIGHT, MAX_BREADTH = 0.04, 8
AGREEMENT_WEIGHT, MAX_AGREEMENT = 0.02, 5
_BEST_TOTAL = 1 + BREADTH_WEIGHT * MAX_BREADTH + AGREEMENT_WEIGHT * MAX_AGREEMENT

MEMORY_GATE = 0.39
SESSION_GATE = 0.52

# The share of stored texts that hold a term, given `PADDING`.
Share = Callable[[str], float]


class Verdict(NamedTuple):
    score: float  # from 0 to 1
    passes: bool
    why: dict[str, float]


class Question:
    def __init__(self, text: str, share: Share = lambda term: 0) -> None:
        self.share = share
        self.text = text[:MAX_PROMPT_CHARS]
        terms = list(dict.fromkeys(topic_terms(self.text)))[:MAX_PROMPT_TERMS]
        self._weight = cache(lambda term: weight(term) * _rarity(share(term)))
        self.weights = {term: self._weight(term) for term in terms}
        self._size = _damped(sum(_size(term, value) for term, value in self.weights.items()))
        self._kin = fields.kin_of(terms) if len(terms) <= MAX_STATEMENT_TERMS else frozenset()
        self._is_foreign = is_foreign(self.text)

    @property
    def has_topic(self) -> bool:
        """ "Continue" and "yes, do that" have none."""
        return sum(map(weight, self.weights)) >= 1

    def mass(self, terms: Collection[str]) -> float:
        """The weight of any terms. One that the project uses all the time has little."""
        return sum(map(self._weight, terms))

    def keywords(self, terms: Collection[str]) -> str:
        """A short query for what else is about these terms."""
        return " ".join(sorted(sorted(terms), key=self._weight)[-MAX_KEYWORDS:])

    def shared(self, terms: Collection[str]) -> float:
        """The weight of the prompt's words among these."""
        return sum(map(self.weights.__getitem__, self.weights.keys() & terms))

    def likeness(self, terms: Collection[str]) -> float:
        """The cosine of its words and these, where both texts are long."""
        sizes = sum(self.weights.values()) * sum(map(weight, terms))
        return self.shared(terms) / math.sqrt(sizes or 1)

    def judge(self, text: str, cosine: float | None, crowd: float = 0, talk: float = 0) -> Verdict:
        """`crowd` is the cosine that the also-rans reach.

        `talk` is the part of the cosine that comes from both texts being shop talk. That,
        and whether they are of one field, counts only where they share few words.
        """
        terms = set(topic_terms(text))
        if cosine is not None:
            doubt = max(0.0, 1 - self.shared(terms) / MIN_COVERING_WEIGHT)
            cosine += doubt * (SAME_FIELD_BONUS * bool(self._kin & terms) - talk)
        return self._judge(terms, cosine, crowd)

    def judge_session(
        self, passages: list[tuple[str, float | None]], crowd: float
    ) -> tuple[int, Verdict, Verdict]:
        """Which passage is best, its own verdict, and the verdict on all of them together.

        Chance makes one passage look near. A session on the matter has several, and between them
        they hold many of the prompt's words.
        """
        terms = [set(topic_terms(text)) for text, _ in passages]
        verdicts = [
            self._judge(t, cosine, crowd) for t, (_, cosine) in zip(terms, passages, strict=True)
        ]
        at = max(range(len(verdicts)), key=lambda at: verdicts[at].score)
        breadth = BREADTH_WEIGHT * min(MAX_BREADTH, self.shared(set().union(*terms)))
        agreement = AGREEMENT_WEIGHT * min(MAX_AGREEMENT, len(passages))
        total = verdicts[at].score + breadth + agreement
        why = verdicts[at].why | {"breadth": breadth, "agreement": agreement}
        return at, verdicts[at], Verdict(total / _BEST_TOTAL, total >= SESSION_GATE, why)

    def _judge(self, terms: set[str], cosine: float | None, crowd: float) -> Verdict:
        shared = self.shared(terms)
        words = covered = 0.0
        if shared:
            size = sum(map(_plain_size, terms))
            words = min(1.0, shared / math.sqrt(self._size * _damped(size)))
            covered = min(1.0, shared / size) if shared >= MIN_COVERING_WEIGHT else 0
        # Everyday words alone are no evidence.
        score = WORDS_ALONE_WEIGHT * words * min(1.0, shared / PAIR_WEIGHT)
        why = {"words": words, "shared": shared}
        if cosine is None and len(terms) <= MAX_STATEMENT_TERMS and shared >= PAIR_WEIGHT:
            score = max(STATEMENT_WORDS_WEIGHT * words, COVERED_WEIGHT * shared / self._size)
        if cosine is not None:
            why["meaning"] = cosine
            blend = self._meaning(cosine, crowd, bool(shared)) + WORDS_WEIGHT * words
            commonplace = sum(map(weight, self.weights.keys() & terms)) - shared
            blend -= COMMONPLACE_DISCOUNT * min(1.0, commonplace) / max(1.0, shared)
            score = max(score, blend) if self._is_foreign else blend
        score -= LENGTH_DISCOUNT * max(0.0, self._size - SHORT_TEXT_SIZE)
        # The model reads only a long prompt's start, and a rule may bear on any part of it.
        score = min(1.0, max(0.0, score, COVERED_WEIGHT * covered))
        return Verdict(score, score >= MEMORY_GATE and self.has_topic, why)

    def _meaning(self, cosine: float, crowd: float, shares_words: bool) -> float:
        if self._is_foreign:
            if not shares_words and cosine < FOREIGN_COSINE:
                return 0
            cosine -= FOREIGN_DISCOUNT
        cosine -= CROWD_DISCOUNT * max(0.0, crowd - USUAL_CROWD_COSINE)
        return cosine + (-SHARED_WORD_DISCOUNT if shares_words else UNSHARED_BONUS)


def memory_gate(stored: int, crowd: float) -> float:
    """The score that a memory needs in a store of this size."""
    largeness = math.log(max(stored, SMALL_STORE) / SMALL_STORE, LARGE_STORE / SMALL_STORE)
    rise = GATE_RISE * max(0.0, crowd - USUAL_CROWD_COSINE) * largeness
    return MEMORY_GATE + min(rise, MAX_GATE_RISE)


def _rarity(share: float) -> float:
    return math.pow(math.log(max(share, RARE_SHARE)) / math.log(RARE_SHARE), RARITY_POWER)


def _size(term: str, value: float) -> float:
    return value * PAIR_SIZE if is_unspaced(term) else value


@lru_cache(maxsize=20_000)
def _plain_size(term: str) -> float:
    return _size(term, weight(term))


def _damped(size: float) -> float:
    return max(1.0, min(size, math.sqrt(SHORT_TEXT_SIZE * size)))
