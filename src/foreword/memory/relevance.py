"""How much a stored text bears on a prompt, and whether that is enough to inject it.

Both signals are on fixed scales, a cosine of meaning and a cosine of weighted words, so one gate
serves a store of three texts and one of ten thousand.
"""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from foreword.memory.language.vocabulary import is_foreign, is_unspaced, topic_terms, weight

MAX_PROMPT_CHARS = 4000
MAX_PROMPT_TERMS = 96

WORDS_WEIGHT = 0.6
# A shared word raises the model's cosine too, and must not count twice.
SHARED_WORD_DISCOUNT = 0.1
# An English model finds any two texts of another language alike.
FOREIGN_DISCOUNT = 0.22
FOREIGN_COSINE = 0.85
# Without the model, words stand in for meaning at this rate.
WORDS_ALONE_WEIGHT = 1.4
# Most pairs of characters in an unspaced script straddle two words.
PAIR_SIZE = 0.3
# Past this weight of words, a text counts as longer only by the square root.
SHORT_TEXT_SIZE = 6.0

# A word is rare up to this share of the store's texts. Small stores are padded to say little.
RARE_SHARE = 0.004
PADDING = 800
# In a crowded store something is always near. Cosines count from where the crowd starts.
CROWD_RANK = 7
USUAL_CROWD_COSINE = 0.22
CROWD_DISCOUNT = 0.6

MEMORY_GATE = 0.39
# A memory was picked as lasting. Most of what is said in a session is not.
EXCERPT_GATE = 0.5

# The share of stored texts that hold a term, given `PADDING`.
Share = Callable[[str], float]


class Verdict(NamedTuple):
    score: float  # from 0 to 1
    passes: bool
    why: dict[str, float]


class Question:
    def __init__(self, text: str, share: Share = lambda term: 0) -> None:
        self.text = text[:MAX_PROMPT_CHARS]
        terms = list(dict.fromkeys(topic_terms(self.text)))[:MAX_PROMPT_TERMS]
        self.weights = {term: weight(term) * _rarity(share(term)) for term in terms}
        self._size = _damped(sum(_size(term, value) for term, value in self.weights.items()))
        self._is_foreign = is_foreign(self.text)

    @property
    def has_topic(self) -> bool:
        """ "Continue" and "yes, do that" have none."""
        return sum(map(weight, self.weights)) >= 1

    def shared(self, terms: Collection[str]) -> float:
        """The weight of the prompt's words among these."""
        return sum(value for term, value in self.weights.items() if term in terms)

    def judge(
        self, text: str, cosine: float | None, crowd: float = 0, gate: float = MEMORY_GATE
    ) -> Verdict:
        terms = set(topic_terms(text))
        shared = self.shared(terms)
        words = 0.0
        if shared:
            size = _damped(sum(_size(term, weight(term)) for term in terms))
            words = min(1.0, shared / math.sqrt(self._size * size))
        # Everyday words alone are no evidence.
        score = WORDS_ALONE_WEIGHT * words * min(1.0, shared / 0.7)
        why = {"words": words, "shared": shared}
        if cosine is not None:
            why["meaning"] = cosine
            blend = self._meaning(cosine, crowd, bool(shared)) + WORDS_WEIGHT * words
            score = max(score, blend) if self._is_foreign else blend
        score = min(1.0, max(0.0, score))
        return Verdict(score, score >= gate and self.has_topic, why)

    def _meaning(self, cosine: float, crowd: float, shares_words: bool) -> float:
        if self._is_foreign:
            if not shares_words and cosine < FOREIGN_COSINE:
                return 0
            cosine -= FOREIGN_DISCOUNT
        cosine -= CROWD_DISCOUNT * max(0.0, crowd - USUAL_CROWD_COSINE)
        return cosine - SHARED_WORD_DISCOUNT * shares_words


def crowd_of(cosines: Collection[float | None]) -> float:
    """How near the also-rans are."""
    known = sorted((cosine for cosine in cosines if cosine is not None), reverse=True)
    return known[CROWD_RANK] if len(known) > CROWD_RANK else 0


def _rarity(share: float) -> float:
    return math.log(max(share, RARE_SHARE)) / math.log(RARE_SHARE)


def _size(term: str, value: float) -> float:
    return value * PAIR_SIZE if is_unspaced(term) else value


def _damped(size: float) -> float:
    return max(1.0, min(size, math.sqrt(SHORT_TEXT_SIZE * size)))
