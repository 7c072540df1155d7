"""Parsing a prompt: its terms, and the paths, symbols and stack frames that it names."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from foreword.code.ranking.kinds import KINDS, FileKind
from foreword.text import tokens, word_lists

MAX_TERMS = 1000
MAX_SYMBOLS = 40
MAX_COMPOUNDS = 24
MAX_SEQUENCE = 400
TITLE_CHARS, TITLE_WORDS = 200, 16
REQUEST_WORDS = 40  # a longer text may speak of tests or docs without asking for them
CHATTER_EMPHASIS = 0.3

# Words of conversation, which stand in comments often enough to match something.
CHATTER = frozenset(tokens.terms(" ".join(word_lists.CHATTER)))
# Words for how work is handed in. They name code too, so only by themselves do they say nothing.
_GIT_WORDS = frozenset(
    tokens.terms("amend branch commit git merge pr pull push rebase squash stash")
)
PROCESS = _GIT_WORDS | frozenset(
    tokens.terms("""
    author change cherry checkout co everything force main master message open origin pick put
    request trailer upstream
    """)
)
QUESTION_WORDS = frozenset(tokens.terms("how where which what explain"))
_REFERRING = frozenset(
    tokens.terms("about also else it now same that them there these they this those")
)

_PATH = re.compile(
    r"(?<![\w./\\@+-])([\w./\\@+-]{0,300}\.[A-Za-z][A-Za-z0-9]{0,9})(?![A-Za-z0-9_])"
    r'(?:(?:", line |:|#L|\()(\d{1,7})(?:, in (\w+))?)?'
)
# Files that go by a name with no suffix, or whose suffix nobody says.
_BARE_NAME = re.compile(
    r"(?<![\w./@-])(@[\w/-]{1,200}|(?:[\w.-]{1,80}/){0,9}"
    r"(?:CONTRIBUTING|LICENSE|(?i:readme|changelog|(?:docker|make|just|rake|gem|jenkins)file)))"
    r"(?![\w/-]|\.\w)"
)
_THIS_FOLDER = re.compile(
    r"(?i)\b(?:this|current) (?:package|folder|directory|dir|crate|module|app|service|library)\b"
)
_USES_WANTED = re.compile(
    r"(?i)\b(?:renam\w+|everywhere|callers?|call sites?|usages?|uses|used|calls|called|references"
    r"|signature)\b"
)
_RENAMED = re.compile(r"(?i)\b(rename|callers of|usages of) (?=\w+(?: to |\W*$))")
_PROCESS_RULE = re.compile(
    r"(?i)\W*(?:please )?(?:don'?t|do not|never|always|stop|no more|from now on)\b.*"
    r"\b(?:commits|commit messages?|pull requests?|PRs?|branch names?"
    r"|(?:commit|committing|push|pushing) (?:to (?:main|master)|without|unless|until))\b"
)
_COMMAND = re.compile(r"\s*/([\w:-]+)(?!\S)")
# Chinese, Japanese and Korean put no space before a path.
_GLUED = re.compile("(?<=[\u2e80-\ud7ff])(?=[A-Za-z@])|(?<=[A-Za-z])(?=[\u2e80-\ud7ff])")
# A word that may be code: it follows ` or ., has a capital or an underscore, or is called.
_IDENTIFIER = re.compile(
    r"(?:(?<!\w)([`.])|\b(?=[a-z0-9]{0,80}+[A-Z_(]))([A-Za-z_]\w{1,80})\b(\(?)", re.ASCII
)
_CODE_SHAPE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")
_NAMES_CODE = re.compile(r"`|\(\)|[a-z](?:_[a-z]|[A-Z])")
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
_ADDING = re.compile(r"(?i)\b(?:add|mention|note|put|update|write)\b")
_MEMBER = re.compile(r"\b([A-Z]\w{1,80})(?:\.|::|#)(\w{2,80})", re.ASCII)
_PLAIN_WORD = re.compile(r"[a-z]{2,20}")


class Mention(NamedTuple):
    path: str  # as written, with forward slashes
    line: int  # 0 where none was given
    function: str
    is_reference: bool = False  # written `@path`, which some hosts replace with the file


@dataclass(frozen=True)
class Prompt:
    word_count: int
    terms: dict[str, float]  # each with its emphasis, in the order of the text
    sequence: list[str]  # the opening terms as they come, stop words too
    headline: list[str]  # likewise, of the first line and of any error messages
    title_terms: frozenset[str]  # those of the first line
    prose_terms: frozenset[str]  # those that stand outside code blocks and pasted output
    compounds: list[str]  # neighbouring words as one identifier: "rate limit" for `RateLimit`
    symbols: dict[str, float]  # each with how sure it is that code is meant
    members: list[tuple[str, str]]  # a type and its member, as in `Cart.total`
    mentions: list[Mention]  # in the order of the text
    innermost_frame_last: bool  # as in Python's traces; most languages put it first
    stands_alone: bool  # a question that refers to nothing said before
    is_request: bool  # a short text
    is_issue: bool  # a long text under a title
    wants_tests: bool
    wants_docs: bool
    wants_uses: bool  # of the symbols that it names
    wants_to_add: bool
    wanted_kinds: list[FileKind]
    means_this_folder: bool  # "this package"
    command: str  # the name of the slash command that it starts with
    foreign_share: float  # of its terms, those that are not in Latin letters


def parse(text: str, literally: bool = False, is_plan: bool = False) -> Prompt:
    """Conversation and talk of process have no terms, unless taken `literally`, as a search is."""
    title = text.lstrip()[:TITLE_CHARS].partition("\n")[0].rstrip()
    word_count, sequence = tokens.count_words(text), tokens.terms(text)
    terms = _emphasis(sequence)
    is_question = len(terms) > 1 and sequence[0] in QUESTION_WORDS
    is_request, topical = word_count <= REQUEST_WORDS, terms.keys() - CHATTER
    is_process = is_request and not (is_question or literally) and _is_about_process(text, topical)
    if (is_process or not topical) and not (_NAMES_CODE.search(text) or mentions(text, title)):
        terms = dict.fromkeys(terms or sequence, 1.0) if literally else {}
    has_title = len(title.split()) <= TITLE_WORDS and not title.endswith((".", ":"))
    # A prompt of one word is a name, whatever its shape. So is what is to be renamed.
    quoted = _RENAMED.sub(r"\1 `", text) if is_request else text
    return Prompt(
        word_count=word_count,
        terms=terms,
        sequence=sequence[:MAX_SEQUENCE],
        headline=tokens.terms(" and ".join([title, *_ERROR.findall(text)]))[:MAX_SEQUENCE],
        title_terms=frozenset(tokens.terms(title)),
        prose_terms=frozenset(tokens.terms(f"{title} {_PASTED.sub('', text)}")),
        compounds=[term for term in _compounds(title) if term not in terms][:MAX_COMPOUNDS],
        symbols=_symbols(quoted if word_count > 1 else re.sub(r"\W+", " `", f" {text}")),
        members=_MEMBER.findall(title) if is_request else [],
        mentions=mentions(text, title if is_request else ""),
        innermost_frame_last="most recent call last" in text or "\nE  " in text,
        stands_alone=is_question and _REFERRING.isdisjoint(sequence),
        is_request=is_request,
        is_issue=has_title and not (is_request or is_plan),
        wants_tests=is_request and bool(_TESTS_WANTED.search(title)),
        wants_docs=is_request and bool(_DOCS_WANTED.search(title)),
        wants_uses=is_request and bool(_USES_WANTED.search(text)),
        wants_to_add=is_request and bool(_ADDING.search(title)),
        wanted_kinds=[kind for kind in KINDS if is_request and kind.asked.search(title)],
        means_this_folder=is_request and bool(_THIS_FOLDER.search(text)),
        command=command[1] if (command := _COMMAND.match(text)) else "",
        foreign_share=sum(not term.isascii() for term in terms) / (len(terms) or 1),
    )


def _is_about_process(text: str, terms: set[str]) -> bool:
    return bool((terms <= PROCESS and terms & _GIT_WORDS) or _PROCESS_RULE.match(text))


def _emphasis(sequence: list[str]) -> dict[str, float]:
    counts = [item for item in Counter(sequence).items() if item[0] not in tokens.STOP_TERMS]
    return {
        term: (1 + math.log(count)) * (CHATTER_EMPHASIS if term in CHATTER else 1)
        for term, count in counts[:MAX_TERMS]
    }


def mentions(text: str, request: str = "") -> list[Mention]:
    """Only in a short `request` is a bare name such as README likely to be the point."""
    found = _PATH.findall(_spaced(text))
    found += [(name, "", "") for name in _BARE_NAME.findall(_spaced(request))]
    mentions = [
        Mention(path.replace("\\", "/").lstrip("@"), int(line or 0), function, path[0] == "@")
        for path, line, function in found
    ]
    return list(dict.fromkeys(mentions))


def _spaced(text: str) -> str:
    return text if text.isascii() else _GLUED.sub(" ", text)


def _symbols(text: str) -> dict[str, float]:
    sureness: dict[str, float] = {}
    for match in _IDENTIFIER.finditer(text):
        before, name, after = match.groups()
        if before == "`" or _CODE_SHAPE.search(name):
            sure = 1.0
        elif before or after:
            sure = 0.7
        elif name[0].isupper():
            preceding = text[max(0, match.start() - 8) : match.start()]
            sure = 0.2 if _SENTENCE_END.search(preceding) else 0.6
        else:
            continue
        sureness[name] = max(sure, sureness.get(name, 0))
    return dict(sorted(sureness.items(), key=lambda item: -item[1])[:MAX_SYMBOLS])


def _compounds(title: str) -> list[str]:
    words = _PLAIN_WORD.findall(title.lower())
    return list(dict.fromkeys(tokens.stem(first + second) for first, second in pairwise(words)))
