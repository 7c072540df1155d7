"""Telling a secret from what else stands in its place: a placeholder, a name, or code."""

from foreword.text.redaction.patterns import compiled, fits

MIN_GENERATED_BYTES = 8

_REFERENCE = (
    r"\$[{(].*|\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_]*(?:(?:->|[.:\[]).*)?|\$\d|%[A-Za-z_]+%"
    r"|%(?:\(\w+\))?[a-z]|#?\{.*\}|\{\{.*|<[^>]*>?|\[[A-Za-z_ ]*\]|__\w+__|_[a-z]+_[a-z_]+|\^?\[.*\][+*].*|op://.*|ENC\[.*"
    r"|[A-Z]+(?:_[A-Z]+)+"
)
_FILLER = (
    r"[^A-Za-z0-9\x80-\xff]*|.*(?:\*\*\*|\.\.\.|\xe2\x80\xa6|\xe2\x80\xa2)|x+"
    r"|.*[_-]xxx[x_-]*"
    r"|(?:.*_)?your[_ -].*|.*[_ -]here|.*(?:redacted|placeholder)\]?"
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
)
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


def is_placeholder(value: bytes) -> bool:
    return fits(_PLACEHOLDER, value)


def is_code(value: bytes) -> bool:
    """An expression or a variable's name. Only for a value that stands without quotes."""
    return fits(f"{_EXPRESSION}|{_VARIABLE}", value)


def is_plainly_code(value: bytes) -> bool:
    """For an env file or YAML, where most odd values are just values."""
    return fits(r"[A-Za-z_]*[(\[{].*|(?:[A-Za-z_]+\.)+[A-Za-z_]+(?:[(\[].*)?", value)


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
