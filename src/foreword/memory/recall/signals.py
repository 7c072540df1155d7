"""What a query and a stored text have in common, as the numbers that the gate weighs."""

import math
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache

from foreword.memory.recall import fitted
from foreword.text import tokens

MAX_QUERY_CHARS = 4000
MAX_QUERY_TERMS = 96
# A term in no more than this share of all texts has the full weight of 1.
RARE_SHARE = 0.002
# A text with fewer everyday English words than this is beyond the default embedding model.
ENGLISH_SHARE = 0.35

# These announce a rule, and say nothing of its subject.
RULE_TERMS = frozenset(tokens.terms("always never now remember must"))

Signals = dict[str, float]
# The share of a project's messages that hold a term.
Share = Callable[[str], float]


class Query:
    """A term weighs less the more common it is: among programmers, or else by `share`."""

    def __init__(self, text: str, share: Share = lambda term: 0) -> None:
        self.text = text[:MAX_QUERY_CHARS]
        self.share = share
        common = fitted.load().term_shares
        self._weight = cache(lambda term: _rarity(max(common.get(term, 0), share(term))))
        self.terms = frozenset(_content_terms(self.text)[:MAX_QUERY_TERMS])
        self.size = self.weight(self.terms)
        self.is_english = _is_english(self.text)

    def weight(self, terms: Collection[str]) -> float:
        return sum(map(self._weight, terms))

    def rare_words(self, terms: frozenset[str]) -> float:
        """Of those that it shares. A long text shares many everyday words by chance."""
        return math.log1p(sum(self._weight(term) ** 3 for term in self.terms & terms))

    def keywords(self, terms: Collection[str], count: int) -> str:
        """A short query for what else is about these terms."""
        return " ".join(sorted(sorted(terms), key=self._weight)[-count:])

    def likeness(self, first: frozenset[str], second: frozenset[str]) -> float:
        """The cosine of two sets of terms."""
        return self.weight(first & second) / math.sqrt(
            self.weight(first) * self.weight(second) or 1
        )

    def compare(self, text: str, cosine: float | None, background: float = 0) -> Signals:
        """`background` is the cosine that other texts of the store reach by chance."""
        terms = terms_of(text)
        shared = self.weight(self.terms & terms)
        signals = {
            "shared words": math.log1p(shared),
            "share of the query": shared / (self.size or 1),
            "share of the text": shared and shared / self.weight(terms),
            "query length": math.log1p(self.size),
        }
        # The model finds any two texts of another language alike.
        if cosine is not None and (self.is_english or _is_english(text)):
            signals["meaning"] = cosine
            signals["background"] = max(background, fitted.load().usual_background)
        return signals


@lru_cache(maxsize=2048)
def terms_of(text: str) -> frozenset[str]:
    return frozenset(_content_terms(text))


def terms_of_all(texts: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(terms_of, texts))


def _content_terms(text: str) -> list[str]:
    return [term for term in tokens.query_terms(text) if len(term) > 1 and term not in RULE_TERMS]


def _rarity(share: float) -> float:
    return math.log(min(max(share, RARE_SHARE), 0.5)) / math.log(RARE_SHARE)


def _is_english(text: str) -> bool:
    terms, common = tokens.terms(text[:200]), fitted.load().term_shares
    everyday = sum(term in common or term in tokens.STOP_TERMS for term in terms)
    return everyday >= ENGLISH_SHARE * len(terms)
