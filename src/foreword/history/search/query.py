"""A query's words, and which of them a text holds."""

from typing import NamedTuple

from foreword.text import tokens

MAX_CHARS = 100_000
MAX_WORDS = 256
# So few plain words name a topic. More, or an identifier, may have been pasted.
TOPIC_WORDS = 3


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

    def is_quoted_in(self, text: str) -> bool:
        """Word for word, whatever the case and the punctuation. Any text can quote a topic."""
        is_topic = self._phrase.count(b" ") < TOPIC_WORDS and not any(
            word.first_part for word in self.words.values()
        )
        return not is_topic and self._phrase in _phrase(text)


def _phrase(text: str) -> bytes:
    return b" ".join(tokens.words(text.casefold().encode(errors="replace")))


def _joined(text: str) -> bytes:
    return _phrase(text).translate(None, b" _")
