"""What a prompt asks about: its terms, and the paths, symbols and stack frames that it names."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from foreword.code.ranking.vocabulary import ASKING, CHATTER, REFERRING
from foreword.text import tokens

MAX_SYMBOLS = 40
MAX_COMPOUNDS = 24
MAX_SEQUENCE = 400
TITLE_CHARS = 200
REQUEST_WORDS = 40  # a longer text may speak of tests or docs without asking for them
CHATTER_EMPHASIS = 0.3

_PATH = re.compile(
    r"(?<![\w./\\@+-])([\w./\\@+-]{1,300}\.[A-Za-z][A-Za-z0-9]{0,9})\b"
    r'(?:(?:", line |:|#L|\()(\d{1,7})(?:, in (\w+))?)?'
)
_IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9_])([`.]?)([A-Za-z_][A-Za-z0-9_]{1,80})(?![A-Za-z0-9_])(\(?)"
)
_CODE_SHAPE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")
_SENTENCE_END = re.compile(r"(?:^|[.!?:]\s|\n)[\s*#>-]*$")
_PASTED = re.compile(r"```(?s:.*?)(?:```|\Z)|<!--(?s:.*?)(?:-->|\Z)|\n[ \t>#].*")
_TESTS_WANTED = re.compile(
    r"(?i)\b(?:(?:the|a|add|write|any|unit|integration|existing|failing|its) tests?(?! \w{4})"
    r"|(?:unit|integration|add|write|which) tests?|tests? (?:for|of|that|cover\w*)|tested)\b"
)
_DOCS_WANTED = re.compile(
    r"(?i)\b(?:docs|documentation|documented|readme|manual|changelog|guide)\b"
)
_ERROR = re.compile(r"(?:Error|Exception|Warning|error|panic|fatal): (.{1,200})")
_BUG = re.compile(r"Traceback|>>> |[Rr]eproduc|[Ee]xpected (?:behavio|output|result)|the bug")
_PLAIN_PAIR = re.compile(r"[A-Za-z]{2,20}")


class Mention(NamedTuple):
    path: str  # as written, with forward slashes
    line: int  # 0 where none was given
    function: str


@dataclass(frozen=True)
class Question:
    text: str
    word_count: int
    terms: dict[str, float]  # each with its emphasis
    sequence: list[str]  # the opening terms as they come, stop words too
    gist: list[str]  # likewise, of the first line and of any error messages
    title_terms: frozenset[str]
    prose_terms: frozenset[str]  # those that stand outside code blocks and pasted output
    compounds: list[str]  # neighbouring words as one identifier: "rate limit" for `RateLimit`
    symbols: dict[str, float]  # each with how sure it is that code is meant
    mentions: list[Mention]  # in the order of the text
    stands_alone: bool  # a question that refers to nothing said before
    reports_bug: bool
    wants_tests: bool
    wants_docs: bool


def parse(text: str, literally: bool = False) -> Question:
    """Mere conversation has no terms, unless it is taken `literally`, as a search's query is."""
    title = text.lstrip()[:TITLE_CHARS].partition("\n")[0]
    word_count = tokens.count_words(text)
    sequence = tokens.terms(text)
    terms = {
        term: (1 + math.log(count)) * (CHATTER_EMPHASIS if term in CHATTER else 1)
        for term, count in Counter(sequence).items()
        if term not in tokens.STOP_TERMS
    }
    if CHATTER.issuperset(terms) and "`" not in text and "()" not in text:
        terms = dict.fromkeys(terms or sequence, 1.0) if literally else {}
    return Question(
        text=text,
        word_count=word_count,
        terms=terms,
        sequence=sequence[:MAX_SEQUENCE],
        gist=tokens.terms(" and ".join([title, *_ERROR.findall(text)]))[:MAX_SEQUENCE],
        title_terms=frozenset(tokens.terms(title)),
        prose_terms=frozenset(tokens.terms(f"{title} {_PASTED.sub('', text)}")),
        compounds=[term for term in _compounds(title) if term not in terms][:MAX_COMPOUNDS],
        symbols=symbols_in(text, is_bare=word_count == 1),
        mentions=mentions_in(text),
        stands_alone=bool(sequence)
        and sequence[0] in ASKING
        and len(terms) > 1
        and REFERRING.isdisjoint(sequence),
        reports_bug=word_count > REQUEST_WORDS and bool(_BUG.search(text)),
        wants_tests=word_count <= REQUEST_WORDS and bool(_TESTS_WANTED.search(title)),
        wants_docs=word_count <= REQUEST_WORDS and bool(_DOCS_WANTED.search(title)),
    )


def mentions_in(text: str) -> list[Mention]:
    found = dict.fromkeys(
        Mention(path.replace("\\", "/").lstrip("@"), int(line or 0), function)
        for path, line, function in _PATH.findall(text)
    )
    return list(found)


def symbols_in(text: str, is_bare: bool = False) -> dict[str, float]:
    sureness: dict[str, float] = {}
    for match in _IDENTIFIER.finditer(text):
        before, name, after = match.groups()
        if is_bare or before == "`" or _CODE_SHAPE.search(name):
            sure = 1.0
        elif before or after:
            sure = 0.7
        elif name[0].isupper():
            lead = text[max(0, match.start() - 8) : match.start()]
            sure = 0.2 if _SENTENCE_END.search(lead) else 0.6
        else:
            continue
        sureness[name] = max(sure, sureness.get(name, 0))
    return dict(sorted(sureness.items(), key=lambda item: -item[1])[:MAX_SYMBOLS])


def _compounds(title: str) -> list[str]:
    plain = _PLAIN_PAIR.findall(title.lower())
    return list(dict.fromkeys(tokens.stem(first + second) for first, second in pairwise(plain)))
