"""A query's words, and which of them a text holds."""

from typing import NamedTuple

from foreword.text import tokens

MAX_CHARS = 100_000
MAX_WORDS = 256
# So few plain words name a topic. More, or an identifier, may have been pasted.
TOPIC_WORDS = 3
STRETCH_WORDS = 20  # about a line
REORDERED = 0.3  # of a quote's worth


class Word(NamedTuple):
    spelling: str
    first_part: str = ""  # as a term, if it is an identifier of several


class Query:
    def __init__(self, text: str) -> None:
        self.text = text[:MAX_CHARS]
        self.terms = tokens.query_terms(self.text) or list(dict.fromkeys(tokens.terms(self.text)))
        self._phrase = _phrase(self.text)
        words: dict[str, Word] = {}
        for word in dict.fromkeys(tokens.words(self.text.encode(errors="replace"))):
            terms, spelling = tokens.terms_of_word(word), word.decode()
            if word.isascii() and len(terms) > 1:
                words[terms[0]] = Word(spelling, terms[1])
            else:
                words |= dict.fromkeys(terms, Word(spelling))
        # By each word's own term.
        self.words = dict([(term, words[term]) for term in self.terms if term in words][:MAX_WORDS])

    def words_in(self, text: str) -> list[str]:
        """An identifier's parts count only together: `err` is no match for `ERR_QX_9931`."""
        terms = set(tokens.terms(text))
        return [
            term
            for term, word in self.words.items()
            if term in terms
            or (word.first_part in terms and _joined(word.spelling) in _joined(text))
        ]

    def closeness(self, text: str) -> float:
        """1 if it quotes the query, whatever the case and the punctuation, and less if a short
        stretch holds the words in another order. Any text can quote a topic."""
        if self._phrase.count(b" ") < TOPIC_WORDS and not any(
            word.first_part for word in self.words.values()
        ):
            return 0
        if self._phrase in _phrase(text):
            return 1
        latest: dict[str, int] = {}
        for at, word in enumerate(tokens.words(text.encode(errors="replace"))):
            latest |= dict.fromkeys(self.words.keys() & tokens.terms(word.decode()), at)
            if len(latest) == len(self.words) and at - min(latest.values()) < STRETCH_WORDS:
                return REORDERED
        return 0


def _phrase(text: str) -> bytes:
    return b" ".join(tokens.words(text.casefold().encode(errors="replace")))


def _joined(text: str) -> bytes:
    return _phrase(text).translate(None, b" _")
