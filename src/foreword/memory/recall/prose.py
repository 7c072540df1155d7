"""The paragraphs and sentences of a message."""

import re

from foreword.memory.capture.pasted import GAP, own_text

MAX_PARAGRAPH_CHARS = 900

_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
# A line that ends in a colon belongs with what follows.
_PARAGRAPH_END = re.compile(r"(?<!:)\n[ \t]*\n")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)\s+|(?<=\d\d\.)\s+|(?<=[。！？])|\n")


def paragraphs(role: str, text: str) -> list[list[str]]:
    """Without code, or what the user pasted. Each is a list of sentences."""
    text = own_text(text).replace(GAP, "\n") if role == "user" else _FENCED.sub("\n", text)
    found: list[list[str]] = []
    for paragraph in _PARAGRAPH_END.split(text):
        room = 0
        for sentence in sentences(paragraph):
            if len(sentence) > room:
                found.append([])
                room = MAX_PARAGRAPH_CHARS
            found[-1].append(sentence)
            room -= len(sentence)
    return found


def sentences(text: str) -> list[str]:
    pieces = map(str.strip, _SENTENCE_END.split(text))
    return [piece for piece in pieces if 0 < len(piece) <= MAX_PARAGRAPH_CHARS]


def is_question(sentence: str) -> bool:
    return sentence.rstrip(" \"')*!").endswith(("?", "？"))
