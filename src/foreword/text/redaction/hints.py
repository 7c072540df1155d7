"""Secrets known by their look and by a word nearby, in any syntax and any order of words.

The weaker the look, the stronger and the closer the word has to be.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from foreword.text.redaction import looks, values
from foreword.text.redaction.patterns import Span, compiled, fits

NEAR_BYTES = 120
MIN_KEY_BYTES = 16
MIN_HEX_KEY_BYTES = 20
MAX_PASSWORD_BYTES = 24
MAX_LABEL_WORDS = 4
MAX_WORD_BYTES = 1000
MAX_TABLE_ROWS = 200

# The patterns are matched as Latin-1, so the words of other scripts stand as their UTF-8 bytes.
PASSWORD = (
    r"(?i:pass(?:word|wd|phrase|code|wort|ord)|\bpwd?\b|kennwort|wachtwoord|mot.de.passe|\bmdp\b"
    r"|senha|salasana|parola)|[Cc]ontraseña|[Cc]lave|(?:П|п)арол(?:ь|я|ем)"
    r"|[Hh]as(?:ł|l)o|[Ll]ösenord|(?:Ş|ş)ifre|密码|密碼|口令|パスワード|비밀번호|[Mm]ật khẩu"
)
_LOGIN = (
    r"(?i:\b(?:creds?|credentials?|(?:log|sign)(?:g?ed|g?ing)?[ -]?[io]n(?:to)?|wi-?fi)\b)"
    r"|\bPIN\b|(?i:(?:recovery|backup|access|unlock|door|security) (?:code|key|phrase))"
    r"|登录|ログイン"
    r"|\w@[a-z.-]+`? ?/ ?|\b(?:admin|root)`? ?/ "
)
# Weaker still, but enough for a value that looks like nothing else.
_ACCOUNT = (
    r"(?i:(?:\b|_)(?:pass|pin|auth|user(?:names?)?|admin|root|account|secret|unlock|protected"
    r"|vpn|sudo|ssh-keygen|openssl)\b|assword)|(?:Auth|Credentials?)\(| -[uU] "
    r"|(?:\b|_)(?:users|USERS)\b|(?:^|[^\w/]|_)Users\b"  # not macOS's `/Users`, in every path there
)
_KEY = (
    r"(?:(?:\b|_)(?i:(?:api|access|app|auth)?(?:secret|token|key)s?|auth|bearer|credentials?|jwt|pat"
    r"|vault login|cookie|licen[cs]e|hmac|pepper|sessionid|jeton|chave|cipher|fernet|totp)"
    r"|[a-z](?:Secret|Token|Key))(?:\b|_)"
    r"|[Ss]chlüssel|[Cc]lé|ключ|токен|密钥|令牌|キー"
)
# A command that puts a value into a store of secrets or into a service's settings.
_STORES = (
    r"\b(?:secrets?(?:manager)?|kv|vault|ssm|keyring|config|env|variables?|vars|appsettings|item)"
    r"[ :](?:put|set|add|create|write|update|patch|edit)\b|from-literal|set-env|env-vars"
)
_PERSONAL = f"{PASSWORD}|{_LOGIN}|{_ACCOUNT}"
_STREWN = r"\d[A-Za-z+/_-]+\d+[A-Za-z]|[a-z][A-Z]+[a-z]?[A-Z]+[a-z]?[A-Z]"
_CHOSEN = r"[A-Za-z][A-Za-z][^\s\w]?\d|\d[^\s\w]?[A-Za-z][A-Za-z]|-[a-z]+-[a-z]+-"
_ALONG = r"(?:[^\n\\]|\\[^n\n])*"  # the same line, also in escaped text
_SYMBOL = "[!#$%^&@]"
_PASSWORD_HINTS = (
    rf"(?:{_PERSONAL}){_ALONG}(?:{_CHOSEN})",
    rf"(?:{_CHOSEN}){_ALONG}(?:{PASSWORD}|{_LOGIN}|unlock)",
    rf"(?:{PASSWORD}|requirepass)(?:{_ALONG}:|\W*\n|s? *[|\t,]|  )",
    r"\| *pass *\||PIN\b|(?:ery|up) code",
)
_OTHER_HINTS = (
    rf"(?:{_KEY}){_ALONG}(?:\n[\s`]*\S*)?(?:{_STREWN})",
    rf"(?:{_STREWN}){_ALONG}(?i: key| token| secret)",
    r"(?i:secret|token|api.key) *[|\t]|[a-z]_(?:live|test|prod|sk|pat)_\w*\d",
    rf"{_STORES}| -[pP] ?\S*[A-Za-z]\S*\d",
    # A capital, a digit and a symbol, in any order.
    rf"(?:[A-Z]\w*\d|\d\w*[A-Z])\w*{_SYMBOL}|\w{_SYMBOL}[\w!#$%^&*@]*(?:[A-Z]\w*\d|\d\w*[A-Z])",
    rf"[A-Z]\w*{_SYMBOL}\w*\d|\d[a-z]*{_SYMBOL}\w*[A-Z]",
)
# They pick the lines that have a cue and something for it to be about. As one, they are slow.
HINTS = ("|".join(_PASSWORD_HINTS), "|".join(_OTHER_HINTS))

# Escapes, colours, tags and plain words, which are passed over in one step.
_BREAK = (
    rb"(?:[A-Za-z][a-z]*+[,.]? ++)++|</?[a-z][A-Za-z_]+>|\x1b\[[\d;]*m"
    rb"|\\{1,8}(?:u001b\[[\d;]*m|u[0-9a-f]{4}|U[0-9a-f]{8}|[nrt])"
)
_WORD = re.compile(
    _BREAK + rb"""|((?:[^\s"'`\\<\x1b\x80-\xff]|<(?!/)|[\xc3-\xc5][\x80-\xbf]){6,})"""
)
_PIECE = re.compile(rb"[^|,;<>&]{6,}")
# What may stand in front of a value, or behind it, with no space between.
_VALUE = re.compile(rb"[(\[{*]*(?:[\w.@-]+[=:](?=[^=/])|[a-z][a-z_.@-]+/)*(.*?)[.:?)\]}*]*", re.S)
_LABEL = re.compile(
    rb"(?:\*\*|>)?(?:(?:[A-Z]?[a-z_.@-]{3,}(?:[A-Z][a-z]+)*|[A-Z][A-Z0-9_]+)[=:/])*(.*?)(?:\*\*)?[.,]?",
    re.S,
)
_IS_VARIED = re.compile(rb"[\d!#$@]|-.+-|[a-z][A-Z]+[a-z]?[A-Z]").search
# The last word before a value says that it is not secret.
_PUBLIC = (
    r"(?:(?i:(?:\b|_)(?:(?:uu)?ids?|sid|sha\d*|h1|rev|ref|pub|tx|row|sort|map)|commit|hash|digest"
    r"|checksum|integrity|public(?:keytoken)?|publishable|pubkey|fingerprint|signature|address"
    r"|program|version|partition|object|cache|idempotency|etag|nonce|recv|web.?socket|tenant"
    r"|request|trace|session|branch|file|\bname)|[a-z]I[Dd])"
    r"(?i:[ _-]?keys?)?(?: is| was|::\w+)?\W*$"
)
_QUOTE = r"""[\\"'`*]*"""
_PLAIN_WORD = rf" {_QUOTE}[A-Za-z'@.()\x80-\xff-]+{_QUOTE},?| \d:"
_JOINING = rf"""(?:'?s)?{_QUOTE}:?(?:{_PLAIN_WORD}){{0,9}}[\s"'`*\\(:=>/\x80-\xff-]*$"""
_TAKES_PASSWORD = rf"{PASSWORD}|(?i:\bpass\b|\bauth |secret put \w+|from-literal|--secret-\w+)"
# Too long for a product and its version, such as `postgres15`.
_MADE_UP = (
    r"[A-Z][a-z]+\d{4}|[A-Za-z]{9,}\d\d+|(?:[A-Za-z]+-){3,}\d+|(?:[A-Z][a-z]+-){2}\d+"
    f"|{values.TWO_WORDS}"
)
_NAMES_A_PERSON = (
    r"(?i:user(?:name)?|login|account|owner|author|\bas|\bby| -u)\W*[ \"`]$|[A-Z]\w*/$"
)
_REFERENCE = r"[A-Za-z]+#\d{1,3}:?"
_IS_A_CODE = re.compile(rb"\d{6,12}|(?=.*\d)\w{4,6}(?:-\w{4,6})+").fullmatch
_NAMES_A_CODE = r"\bPIN\b|(?i:passcode|(?:recovery|backup) (?:code|key)s?)"
_SENTENCE_START = r"(?:[^.!?\\]|[.!?]+[^\s.!?\\])*[.!?]*$"
_SENTENCE_END = r"(?:[^.!?\\]|[.!?][^\s\\])*"
_CELL_BREAK = re.compile(rb"\||\t|,|  +|\xe2\x94\x82")
_SECRET_COLUMN = r"(?i:[\w ]*(?:password|passwd|secret|token|(?:api|access)[ _]?key)|pass|pwd?)"


def hinted(data: bytes, start: int, end: int) -> Iterator[Span]:
    """The secrets in one line, and those that it announces below."""
    for first, last in words(data, start, end):
        before = data[max(start, first - NEAR_BYTES) : first]
        if _is_hinted(data[first:last], before, data[last : min(end, last + NEAR_BYTES)]):
            yield first, last
    if end - start < MAX_WORD_BYTES:
        yield from _below(data, start, end)
        yield from _in_columns(data, start, end)


def words(data: bytes, start: int, end: int) -> Iterator[Span]:
    """Those that could be a secret by their length and characters."""
    for word in _WORD.finditer(data, start, end):
        if not (word[1] and len(word[1]) <= MAX_WORD_BYTES and _IS_VARIED(word[1])):
            continue
        for first, last in _values_in(word[1]):
            yield word.start() + first, word.start() + last


@lru_cache(maxsize=4096)
def _values_in(word: bytes) -> list[Span]:
    whole = _LABEL.fullmatch(word)
    if whole and looks.is_strong_password(whole[1]):
        return [whole.span(1)]
    parts = (_VALUE.fullmatch(word, *part.span()) for part in _PIECE.finditer(word))
    return [value.span(1) for value in parts if value]


def unnamed(data: bytes) -> Iterator[bytes]:
    """In a text that is known to hold secrets, whatever looks like one."""
    lone = data.strip()
    if _is_given(lone) and not fits(r"[0-9a-f]{7,12}|[0-9a-f]{40}|[a-z-]+", lone):
        yield lone
    for start, end in words(data, 0, len(data)):
        value, before = data[start:end], data[max(0, start - NEAR_BYTES) : start]
        is_an_id = fits(r"[a-z0-9]{1,19}|[0-9a-f]{40}|[a-z0-9]+-[a-z0-9-]+", value)
        is_an_id = is_an_id and not _has(r"[A-Z]{3}\W+$|(?i:key|value)\W+$", before)
        if not fits(r"""(?s:|[\r\n"'\\].*|  .*| \|.*)""", data[end : end + 2]):
            continue  # it is part of a sentence or an address
        is_field = values.is_memorable(value) and _has(
            r"(?i:value|result|secretstring)\W+$", before
        )
        if is_field or (values.looks_secret(value) and not (is_an_id or _has(_PUBLIC, before))):
            yield value


def _is_hinted(value: bytes, before: bytes, after: bytes) -> bool:
    if _IS_A_CODE(value) and _has(rf"(?:{_NAMES_A_CODE}){_JOINING}", before):
        return True
    if not values.may_be_password(value) or _has(_PUBLIC, before):
        return False
    return (
        _is_beside_a_cue(value, before, after)
        or _is_in_a_sentence(value, before, after)
        or _is_an_argument(value, before)
    )


def _is_in_a_sentence(value: bytes, before: bytes, after: bytes) -> bool:
    """People put a cue anywhere in the sentence, but code has one on every other line."""
    start = compiled(_SENTENCE_START).search(before).group()
    sentence = start + b" " + compiled(_SENTENCE_END).match(after).group()
    if _has(r"[{}=;]|\w\(", sentence) or not _has(r"[a-z]\W* \W*[a-z]+\W* |[\xe3-\xed]", sentence):
        return False
    if looks.is_random(value) and len(value) >= MIN_HEX_KEY_BYTES:
        return not values.is_identifier(value) and _has(f"{PASSWORD}|{_LOGIN}|{_KEY}", sentence)
    is_a_name = _has(_NAMES_A_PERSON, before) or after.startswith((b"@", b" / "))
    return _is_shaped(value) and not is_a_name and _has(f"{PASSWORD}|{_LOGIN}", sentence)


def _is_an_argument(value: bytes, before: bytes) -> bool:
    if _has(r""" -[pP] ?\\*["']?$""", before) and not _has(r"mkdir|cargo|claude", before):
        return _is_shaped(value) and not _has(r"^[a-z]+(?:-[a-z]+)?-?\d+$", value)
    is_stored = _has(
        rf"""(?:{_STORES})[^;&|]*(?:=|-(?:value|string|body|data) |<<< |["'])\W*$""", before
    )
    is_last = _has(rf"(?:{_STORES})(?: \S+)* [A-Z_]+ $", before)
    return (is_stored or is_last) and (values.looks_secret(value) or _is_shaped(value))


def _is_shaped(value: bytes) -> bool:
    """Like a password, and unlike the names of things."""
    if looks.is_random(value):
        return value.isalnum() and not value.islower()
    is_leet = fits(r"[A-Za-z]+(?:[-_]?\d+[a-z]{2,}){2,}\d*|(?:[A-Z][a-z]+[-_.]?){2,}\d\d+", value)
    is_made_up = fits(_MADE_UP, value) and values.is_memorable(value)
    return (
        is_leet or is_made_up or (looks.is_strong_password(value) and not fits(_REFERENCE, value))
    )


def _is_beside_a_cue(value: bytes, before: bytes, after: bytes) -> bool:
    if looks.is_strong_password(value):
        if fits(_REFERENCE, value):
            return _is_said_of(f"{PASSWORD}|{_LOGIN}", before, after)
        is_named = _has(_PERSONAL, before + b" " + after) or _is_said_of(_KEY, before, after)
        return is_named or looks.is_unmistakable(value)
    if _is_said_of(PASSWORD, before, after):
        is_telling = _is_given(value) and not values.is_word(value)
        return is_telling or _is_given_plainly(value, before, after)
    if values.is_identifier(value):
        return _is_said_of(_KEY, before, after) and not _has(r"(?i):$|primary", before)
    if looks.is_random(value):
        if fits(r"[a-z]{2,12}_(?:live|test|prod|sk|pat|api|key|tok)_[\w-]{16,}", value):
            return True
        is_key = len(value) >= (MIN_HEX_KEY_BYTES if value.islower() else MIN_KEY_BYTES)
        if is_key and (_has(rf"(?:{_KEY})[^/]*$", before) or _is_said_of(_KEY, b"", after)):
            return True
        is_password = len(value) <= MAX_PASSWORD_BYTES and value.isalnum() and not value.islower()
        return is_password and _is_near_a_login(before, after)
    if fits(_MADE_UP, value) and values.is_memorable(value) and _is_near_a_login(before, after):
        return True
    is_argument = _has(rf"""(?:{_TAKES_PASSWORD}){_QUOTE}[^"'\n]{{0,20}}["']$""", before)
    is_paired = _has(r"(?: / |\b[a-z]+[:/]|with |and |(?i:pass):? )`?$", before)
    is_login = is_paired and _is_said_of(rf"{_LOGIN}|(?i:\bpass\b)", before, after)
    return values.is_memorable(value) and (is_argument or is_login)


def _is_near_a_login(before: bytes, after: bytes) -> bool:
    cue_before = rf"(?:{_PERSONAL})(?:\W*[\w@.]+\W+){{0,6}}\W*$"
    cue_after = rf"^\W+(?:[\w']+\W+){{0,3}}(?:{PASSWORD}|unlock)"
    if _has(_NAMES_A_PERSON, before):
        return False
    return _has(cue_before, before) or _has(cue_after, after)


def _is_said_of(cue: str, before: bytes, after: bytes) -> bool:
    """Only words lie between the cue and the value, as in a sentence and not in code."""
    named_after = rf"^{_QUOTE} (?:is|was|as|for|to|\()(?: ?[\w'-]+){{0,4}} ?(?:{cue})"
    return _has(rf"(?:{cue}){_JOINING}", before) or _has(named_after, after)


def _is_given_plainly(value: bytes, before: bytes, after: bytes) -> bool:
    """Such a word is more often a name, as in "the password for my-test-db"."""
    if _has(rf"{PASSWORD}|^[a-z]+-\d$", value):
        return False
    introduction = rf"(?:{PASSWORD}|\b(?:is|to|be|now|ist|est?)|'s|[:=>]|是|は|：) ?{_QUOTE}$"
    return _has(introduction, before) or after.startswith((b" is the", b" as the"))


def _below(data: bytes, start: int, end: int) -> Iterator[Span]:
    """A value that stands alone, or as a `value` field, under the line that names it."""
    alone = (
        r"""(?:\s|```\w*\n)*(?:["']?(?i:value|data|text)["']? ?[:=] *|[->] |\d\) )?["'`]?"""
        r"""([^\s"'`]{8,})["'`]?,? *(?:\r?\n|$)"""
    )
    if not (found := compiled(alone).match(data[end : end + MAX_WORD_BYTES])):
        return
    value, line = found[1], data[max(start, end - NEAR_BYTES) : end]
    is_announced = line.rstrip(b"* \r").endswith(b":") and not _has(_PUBLIC, line)
    if values.is_memorable(value):
        is_secret = is_announced and _has(PASSWORD, line)
    else:
        is_named = is_announced or (
            _has(r"\w[\"',]*\r?$", line) and len(line.split()) <= MAX_LABEL_WORDS
        )
        is_secret = is_named and values.looks_secret(value) and not values.is_code(value)
        is_secret = is_secret and _has(f"{PASSWORD}|{_KEY}|requirepass", line)
    if is_secret and (is_announced or not any(words(data, start, end))):
        yield end + found.start(1), end + found.end(1)


def _in_columns(data: bytes, start: int, end: int) -> Iterator[Span]:
    """A table or a CSV file names its secrets once, in the heading."""
    heading = _cells(data[start:end])
    if len(heading) < 2 or not fits(r"[\w\s|,\"()\x80-\xff-]+", data[start:end]):
        return
    columns = [at for at, name in enumerate(heading) if fits(_SECRET_COLUMN, name)]
    for _ in range(MAX_TABLE_ROWS if columns else 0):
        start, end = end + 1, data.find(b"\n", end + 1)
        end = len(data) if end < 0 else end
        row = _cells(line := data[start:end])
        if len(row) == len(heading):
            if fits(_SECRET_COLUMN, row[columns[0]]):
                return  # another heading, which has its own turn
            for value in (row[at] for at in columns if _is_given(row[at])):
                at = start + line.rfind(value)
                yield at, at + len(value)
        elif not line or _has(r"\w", line):
            return


def _is_given(cell: bytes) -> bool:
    return values.looks_secret(cell) or values.is_memorable(cell)


def _cells(line: bytes) -> list[bytes]:
    return [cell for part in _CELL_BREAK.split(line) if (cell := part.strip(b' \r"`'))]


def _has(pattern: str, text: bytes) -> bool:
    return compiled(pattern, False).search(text) is not None
