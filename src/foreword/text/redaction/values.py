"""Telling a secret from what else stands in its place: a placeholder, a name, or code."""

from functools import lru_cache

from foreword.text.redaction import looks
from foreword.text.redaction.patterns import compiled, fits

MIN_GENERATED_BYTES = 8

_REFERENCE = (
    r"\$[{(].*|\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*(?:(?:->|[.:\[]).*)?|\$\d|%[A-Za-z_]+%"
    r"|%(?:\(\w+\))?[a-z]|#?\{.*\}|\{\{.*|<[^>]*>?|\[[A-Za-z_ ]*\]|__\w+__|_[a-z]+_[a-z_]+|\^?\[.*\][+*].*|op://.*|ENC\[.*"
    r"|[A-Z]+(?:_[A-Z]+)+|\$[A-Z_]+/.*|[\w:-]*\$\{.*|\\\(.*|\?[A-Za-z_]+|\*\*[a-z-]+\**|[a-z]+\*\*"
)
_FILLER = (
    r"[^A-Za-z0-9\x80-\xff]*|.*(?:\*\*\*|\.\.\.|\xe2\x80\xa6|\xe2\x80\xa2)|x+"
    r"|.*[_-]xxx[x_-]*"
    r"|(?:.*_)?your[_ -].*|.*[_ -]here|.*(?:redacted|placeholder)\]?"
    r"|(?:[a-z]+[_-])*(?:test|token|access|refresh|fake|mock|invalid|dummy)(?:[_-][a-z]+)*"
    r"|\d{4}-\d\d-\d\dT[\d:.]+Z?|all|pwd?"
    r"|(?:change|replace)[_-]?(?:me|this|it)"
    r"|none|null|nil|true|false|undefined|yes|no|on|off|todo|tbd|n/a|foo|bar|test|example|dummy"
    r"|unset|disabled|enabled|value|empty"
    r"|required|optional|string|password|passwd|pass|secret|token|hidden|include|omit|same-origin"
)
_PLACEHOLDER = rf"(?s:{_REFERENCE}|(?i:{_FILLER}))"
_NAME = r"[A-Za-z_$@][\w$]*"
_MEMBER = r"(?:[?!]?\.|->|::)"
_EXPRESSION = (
    rf"&?[(\[{{].*|[&*!]*{_NAME}(?:{_MEMBER}{_NAME})*!?(?:[(\[{{].*|<[A-Za-z][\w,.<>\[\]]*)"
    rf"|[&*!]*[A-Za-z_$@]+\d?(?:{_MEMBER}[A-Za-z_]+\d*)+[!?]?|[&*!@:][A-Za-z_]+"
    r"|\.[a-z]\w+\(.*|[a-z_]{3}\w*(?:::\w+)+|[A-Z][a-z]+<[\w:]+>"
)
# Such as `Maple.river52`. In code, the number at a name's end is a size in bits.
TWO_WORDS = r"[A-Z][a-z]{3,}[._-][A-Za-z][a-z]{3,}\d{2,4}"
_SIZED = r".*\D(?:16|32|64|128|256|512)"
_SECRET_WORD = "pass|passwd|password|pwd?|secret|token|key"
# Such as `new_password1`, `apiKey` or `DB_PASSWORD`.
_VARIABLE = (
    rf"(?i:(?:[a-z0-9]*_)*(?:{_SECRET_WORD})\d?(?:_[a-z]+)*)"
    r"|[A-Za-z][a-z0-9]*(?:[A-Z][a-z]+)*(?:Password|Secret|Token|Key)\d?|[A-Z]+(?:_[A-Z0-9]+)+"
)
_TYPE = (
    r"(?:(?i:str|bytes?|bytearray|bool|boolean|u?int\d*|[iuf]\d+|float\d*|number|object|any|unknown"
    r"|text|varchar|string|buffer|column|field|mapped|credentials?)"
    r"|(?:[A-Z][a-z]+){2,}|[\w.]*(?:Private|Secret)Key\w*)[?!]?"
)
_LOCATION = r"(?:~|\.\.?)?(?:/[a-z_.][\w.-]*)+/?|[a-z]+://.*"
_IDENTIFIER = r"[0-9a-f]{40}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
# What has letters and digits and is still no password.
_FAMILIAR = "|".join(
    (
        r".*://.*|.*/[a-z]{3,}/.*|\w+(?:/[a-z][\w-]*)+/[a-z]{2,}",  # addresses and paths
        r"[\w./@~$*\[\]-]*\.[a-z][a-z0-9]{0,4}(?:[:#][\w:-]+)?|\w+:\d+(?:-\d+)?",  # files, lines
        r".*@[\w.-]+\.[a-z]{2,}(?::.*)?|@\w+.?|[a-z_]+@[a-z][a-z-]+\d?",  # people and hosts
        r"v?\d+\.\d.*|[^.]*\d\.\d+\.\d.*|.*@[\^~v]?\d+\.[\w.-]+|[a-z-]+/[a-z-]+@v\d.*",  # versions
        r"[a-z./_-]+@v\d{1,2}|.*\]\(.*[./].*|.*\.\w+#L\d+(?:-L?\d+)?",  # CI actions and links
        r".*-\d\.\d(?:-.*)?",  # licences
        r"[^A-Za-z]*(?:[TZ][^A-Za-z]*)*|\d+[a-zA-Z]{0,3}(?:-[a-z]+)*",  # times and amounts
        r"[A-Z]+-\d+|(?:[a-z/._-]*|.*/.*|PR)#\d+",  # tickets
        r"--?[a-z][a-z0-9-]+|.*(?:::|->|\$\{|\(\)).*",  # flags and code
        r"(?:h1:|pk_live_|pk_test_|MFkw|MIIBI|AAAA[BCE]|toolu_).*",  # public keys, sums and ids
        r"1[Pp]assword|(?i:(?:.*(?:sha|aes|utf|base|argon|pbkdf|oauth)|md|rsa|[hr]s|u?int|float|ed)"
        r"-?(?:[1258]|16|32|64|128|256|384|512|25519)(?:id|[_-].*)?)",  # standards
    )
)
# A name says what it is for, as `db-password-prod-01` does, and a password does not.
_ABOUT_SECRETS = (
    r"(?i:(?:.*-)?(?:o?auth|password|secrets?|token|keys?|login|user|test|api)(?:-.*)?)"
)


def is_placeholder(value: bytes) -> bool:
    return fits(_PLACEHOLDER, value)


def is_code(value: bytes) -> bool:
    """An expression or a variable's name. Only for a value that stands without quotes."""
    return fits(f"{_EXPRESSION}|{_VARIABLE}", value) and not _outweighs_code(value)


def is_plainly_code(value: bytes) -> bool:
    """For an env file or YAML, where most odd values are just values."""
    code = r"[A-Za-z_]*[(\[{].*|(?:[A-Za-z_]+\.)+[A-Za-z_]+\d?(?:[(\[].*)?"
    return fits(code, value) and not _outweighs_code(value)


def _outweighs_code(value: bytes) -> bool:
    """A bracket turns up in a generated password too."""
    is_strong = looks.is_strong_password(value) and not value.endswith((b"(", b"["))
    return is_strong or _is_two_words(value)


def _is_two_words(value: bytes) -> bool:
    return fits(TWO_WORDS, value) and not fits(_SIZED, value)


def is_type(value: bytes) -> bool:
    return fits(_TYPE, value)


def is_word(value: bytes) -> bool:
    return fits(r"[A-Za-z_-]+[.:!?]?", value) and not looks_generated(value)


def is_location(value: bytes) -> bool:
    return fits(_LOCATION, value) and not looks_generated(value)


def is_identifier(value: bytes) -> bool:
    """A commit hash or a UUID."""
    return fits(_IDENTIFIER, value)


def looks_generated(value: bytes) -> bool:
    """Digits among letters, or capitals where no name would have them."""
    if len(value) < MIN_GENERATED_BYTES or b" " in value:
        return False
    mixed = r"\d[A-Za-z]|[A-Za-z][_-]?\d\d\d|\d{12}|(?:[a-z][A-Z]+[a-z]?[A-Z].*){2}"
    return compiled(mixed).search(value) is not None


@lru_cache(maxsize=4096)
def may_be_password(value: bytes) -> bool:
    """Not a plain word, nor anything else that is known to have such characters."""
    is_chosen = fits(r"[\w\x80-\xff.-]*\d[\w\x80-\xff-]*|[A-Za-z]+(?:-[A-Za-z]+){2,}", value)
    if is_chosen and len(value) >= looks.MIN_PASSWORD_BYTES and not is_code(value):
        return not _is_familiar(value)
    return looks_secret(value)


def looks_secret(value: bytes) -> bool:
    return (looks.is_strong_password(value) or looks.is_random(value)) and not _is_familiar(value)


def _is_familiar(value: bytes) -> bool:
    return fits(f"{_PLACEHOLDER}|{_FAMILIAR}", value) or is_location(value)


def is_memorable(value: bytes) -> bool:
    """Words and a number, or four words, as people make passwords up."""
    made_up = r"[A-Za-z][A-Za-z-]{4,}[_.]?\d{2,4}|(?:[A-Za-z]{3,}-){3,}[A-Za-z]{3,}"
    is_made_up = fits(made_up, value) or _is_two_words(value)
    return is_made_up and not (_is_familiar(value) or fits(_ABOUT_SECRETS, value))
