"""Secrets known by the name that they are given, in env files, JSON, YAML, code and flags."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from string import ascii_letters, digits

from foreword.text.redaction import looks, values
from foreword.text.redaction.patterns import Span, compiled, fits

MIN_SECRET_BYTES = 3
MIN_WORD_BYTES = 6
MIN_UNNAMED_BYTES = 16
# How far a name or a value is read to judge it. A longer secret is still removed whole.
MAX_NAME_BYTES = 64
MAX_JUDGED_BYTES = 512

_KEY_KINDS = (
    "api|access|secret|private|auth|signing|encryption|master|account|license|app|client"
    "|subscription|functions|pre-?shared|admin|service|shared|unseal|recovery|deploy|write"
)
# "Password" in other languages, and its kin.
_OTHER_WORDS = (
    "pswd|passw|passwort|kennwort|wachtwoord|mot.de.passe|senha|psk|seed.?phrase"
    "|(?:bind|root|admin|db)pw"
)
_KEYWORD = (
    r"(?:(?i:pass(?:word|wd|phrase|code)|secret|token|credentials?"
    rf"|(?:{_KEY_KINDS})[_ -]?key)(?:[A-Z0-9_-][\w-]*)?"
    rf"|(?i:pass|pwd|\bpw|_pw|auth|salt|{_OTHER_WORDS})|_KEY|(?i:mnemonic)|_PIN)"
)
_CLOSER = r"""(?:\\*["'`]\]?|\*\*|(?:\x1b|\\+u001b)\[[\d;]*m)?"""
_SEPARATOR = r"(?:: ?[\w&]+ = |[ \t]*(?::=|=>|\?=|=|:\*\*|:)[ \t]*)"
# Kubernetes and XML give the name and the value a field each.
_PAIRED = r"""(?:,|,?(?:\s|\\+n)+)\\*"?[Vv]alue\\*"?[:=] *"""
_FLAG = r"--[a-z-]*(?:password|passwd|pass|passphrase|secret|token|api-?key|(?:access|secret)-key)"
ASSIGNMENT = rf"{_KEYWORD}{_CLOSER}(?:{_SEPARATOR}|{_PAIRED})|{_FLAG} +"

_CERTAIN = (
    r"(?i:.*(?:pass(?:word|wd|phrase|code)|secret|secret_key_base"
    rf"|(?:{_KEY_KINDS})[_ -]?key|(?:api|auth|access|refresh|bearer|bot|private)[_-]?token)\d*"
    rf"|.*[_.-](?:pass|pwd|pw)|pwd|.*(?:{_OTHER_WORDS}))|.*(?:_TOKEN|PGPASS|SSHPASS|MNEMONIC)"
    r"|TOKEN|(?:CARD|SIM|ADMIN|USER)_PIN|[A-Z_]*(?:DB|ADMIN|ROOT)PASS"
)
_LIKELY = r"(?i:.*(?:token|credentials?)|(?:.*[_.-])?auth)|[Pp]ass|pw"
_HARMLESS = (
    r"PASS|(?i:.*(?:public|publishable|bypass|compass|tokeniz|oauth$).*"
    r"|.*(?:id|name|file|path|dir|url|uri|type|field|env|var|ref|arn|prefix|header|endpoint))"
)
# A UUID or a commit hash under any other name may well be a service's key.
_LOOKUP_KEY = (
    r"(?i:(?:.*[_.-])?(?:cache|commit|idempoten|partition|primary|foreign|sort|row|object|lock).*)"
)
_SAID_OF_FLAGS = r"(?:option|flag|argument|parameter|instead|switch|require|take|expect)s?\.?"
_MESSAGE = r"(?i:.*\b(?:password|secret|token|key)\b.*|.*\.)"
_NAME_BYTES = f"{ascii_letters}{digits}_.-".encode()
_OPENING_QUOTE = r"""[bru]?((?:\\*"){3}|\'{3}|\\*["'`])"""
_WRAPPED = r"(?:\(?(?:\r?\n|\\+n)[ \t]*)?"  # as formatters move a long string to the next line
_SHELL_COMMAND = r"`[\w./-]+ "
_BARE = r"""(?:[^\s"'`\\]|\\[^nrt"'\\\s])+"""
_LINE_START = r"(?s:.*\n)?(?:\s*\d+(?:\t|\xe2\x86\x92|:))?[ \t+-]*(?:export )?"
_TO_LINE_END = r"""(?:[^\r\n"\\]|"\w|\\[^nr"\\\s])*"""
# Code closes its brackets, or breaks the line after one.
_NEVER_CLOSED = r"""[^)\]}"']*\d[^)\]}"']*[^)\]}"'(\[{]"""
# A variable that is set for one command, or a sentence about one.
_BEFORE_COMMAND = (
    r"\S+ (?:.* )?(?:[-&|<>(/]|\.+/|\w+=|\S+\.[a-z]{2}\b).*|.*[,;]"
    r"|\S+ +(?:psql|pg_\w+|mysql\w*|np[mx]"
    r"|pnpm|yarn|node|python3?|uv|make|docker|go|cargo|bundle|rails|sh|bash|is|in|and|to|for)\b.*"
)


class Confidence(Enum):
    CERTAIN = auto()  # `password`: any literal is a secret
    LIKELY = auto()  # `token`: a lexer has those too
    POSSIBLE = auto()  # `STRIPE_KEY`, `secret_for_ci`


def assignments(line: bytes) -> Iterator[Span]:
    done = 0
    for head in compiled(ASSIGNMENT).finditer(line):
        if head.start() < done:
            continue
        preceding = line[max(0, head.start() - MAX_NAME_BYTES) : head.start()]
        if span := _assigned(line, head.end(), preceding, head.group()):
            done = span[1]
            yield span


def _assigned(line: bytes, start: int, preceding: bytes, head: bytes) -> Span | None:
    """`head` runs from the keyword to the value, and `preceding` is the text before it."""
    keyword, separator = _keyword_and_separator(head)
    preceding = preceding.replace(b"\\n", b"\n")
    before = preceding.rstrip(_NAME_BYTES)
    name = preceding[len(before) :] + keyword
    confidence = _confidence(name)
    if confidence is None:
        return None
    if separator == b"=" and compiled(_SHELL_COMMAND).match(line, start):
        return None
    may_wrap = separator.startswith(b" =") or head.rstrip().endswith((b'":', b"':"))
    opening = _WRAPPED + _OPENING_QUOTE if may_wrap else _OPENING_QUOTE
    if quote := compiled(opening).match(line, start):
        # The quote may end a string, as in `input("Password: ")`.
        opened = before.rpartition(b"\n")[2] + head
        if opened.count(quote[1]) % 2 and not compiled(r"\w").match(line, quote.end()):
            return None
        span = quote.end(), _closing(line, quote.end(), quote[1])
        return span if _is_literal(_judged(line, span), name, confidence) else None
    return _unquoted(line, start, before, name, separator, confidence)


@lru_cache(maxsize=1024)
def _keyword_and_separator(head: bytes) -> tuple[bytes, bytes]:
    keyword = compiled(r"(?i:\w+ key|mot de passe|seed phrase|[\w-]+)").match(head).group()
    return keyword, head[len(keyword) :].lstrip(b"\\\"'`]*")


@lru_cache(maxsize=1024)
def _confidence(name: bytes) -> Confidence | None:
    if fits(_CERTAIN, name):
        return Confidence.CERTAIN
    if fits(_HARMLESS, name):
        return None
    return Confidence.LIKELY if fits(_LIKELY, name) else Confidence.POSSIBLE


def _closing(line: bytes, start: int, quote: bytes) -> int:
    """Where a quoted value ends; in a cut text, where the line does."""
    character, escapes = quote[-1:].decode(), len(quote) - len(quote.lstrip(b"\\"))
    for end in compiled(rf"\\*{character}|\r?\n").finditer(line, start):
        extra = end.group().count(b"\\") - escapes
        if end.group().endswith(b"\n") or extra < 0:
            return int(end.start())
        if extra % (2 * (escapes + 1)) == 0:
            return int(end.start() + extra)
    return len(line)


def _judged(line: bytes, span: Span) -> bytes:
    return line[span[0] : min(span[1], span[0] + MAX_JUDGED_BYTES)]


def _is_literal(value: bytes, name: bytes, confidence: Confidence) -> bool:
    if len(value) < MIN_SECRET_BYTES or values.is_placeholder(value) or values.is_location(value):
        return False
    if confidence is Confidence.CERTAIN:
        names_itself = _letters(value) in _letters(name)
        return not (names_itself or (b" " in value and fits(_MESSAGE, value)))
    if looks.is_unmistakable(value) or fits(r"(?:[a-z]{3,8} ){11,}[a-z]+", value):
        return True
    if confidence is Confidence.POSSIBLE:
        is_lookup = values.is_identifier(value) and fits(_LOOKUP_KEY, name)
        if is_lookup or len(value) < MIN_UNNAMED_BYTES:
            return False
    is_unbroken = confidence is Confidence.LIKELY and fits(r"[a-z]{24,}", value)
    is_chosen = confidence is Confidence.LIKELY and b"token" not in name.lower()
    is_chosen = is_chosen and values.is_memorable(value)
    return is_unbroken or is_chosen or values.looks_generated(value)


def _letters(text: bytes) -> bytes:
    return text.lower().translate(None, b"_-. ")


def _rest_of_line(line: bytes, start: int, confidence: Confidence) -> bytes:
    """An env file or `env` gives a value with no quotes, whatever spaces and symbols are in it."""
    rest: bytes = compiled(_TO_LINE_END).match(line, start).group().split(b" #")[0].rstrip()
    is_whole = confidence is Confidence.CERTAIN and not fits(_BEFORE_COMMAND, rest)
    return rest if is_whole else b""


def _unquoted(
    line: bytes, start: int, before: bytes, name: bytes, separator: bytes, confidence: Confidence
) -> Span | None:
    bare = compiled(_BARE).match(line, start, start + MAX_JUDGED_BYTES)
    if bare is None or bare.group().startswith((b"=", b":", b"--")):
        return None
    value = bare.group()
    is_setting = name.isupper() and separator in (b"=", b": ") and fits(_LINE_START, before)
    if is_setting and (rest := _rest_of_line(line, start, confidence)):
        is_secret = _is_literal(rest, name, confidence) and not values.is_placeholder(value)
        is_secret = is_secret and (separator == b"=" or not values.is_word(value))
        is_code = values.is_plainly_code(value) and not fits(_NEVER_CLOSED, rest)
        if is_secret and not (is_code or values.is_type(value)):
            return start, start + len(rest)
    is_in_list = separator == b"=" and before.endswith((b"?", b"&", b";"))
    if is_in_list:  # a query string or a connection string
        value = value.split(b";" if before.endswith(b";") else b"&")[0]
    if b"(" not in value or value.endswith((b",", b";")):
        value = value.rstrip(b",;:)" if b"[" in value else b",;:)}]")
    if not _is_literal(value, name, confidence):
        return None

    end = start + len(value)
    after = line[end : end + 2]
    is_argument = after.startswith((b",", b")")) or before.endswith((b"(", b", "))
    ends_line = fits(r"""(?s:|[\r\n"].?|\\[nr]| #)""", after)
    if is_in_list or (name.isupper() and separator == b"=" and not is_argument):
        is_secret = not values.is_plainly_code(value)
    elif name.isupper() and b"=" not in separator and ends_line:
        is_secret = not (values.is_plainly_code(value) or value.lower() in (b"str", b"bytes"))
    elif values.is_code(value) or values.is_type(value):
        is_secret = False
    elif not values.is_word(value):
        is_secret = True
    # A plain word is a secret in `password: swordfish`, but not in `login(password=given)`.
    elif separator == b"=":
        is_secret = not is_argument
    elif len(value) < MIN_WORD_BYTES:
        is_secret = False
    elif name.startswith(b"--"):
        is_secret = not fits(_SAID_OF_FLAGS, value)
    elif b"=" in separator:  # an INI file, not indented code
        is_secret = ends_line and before[-1:] in b'\n"' and b"." not in name
    else:
        is_secret = ends_line and b"_" not in value

    if is_secret and len(value) > MAX_JUDGED_BYTES // 2:
        end = compiled(_BARE).match(line, start).end()
    return (start, end) if is_secret else None
