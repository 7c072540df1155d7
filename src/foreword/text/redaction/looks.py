"""Whether a word looks like a password or a key, by its characters alone."""

import re

from foreword.text.redaction.patterns import compiled, fits

MIN_PASSWORD_BYTES = 6
MIN_STRONG_BYTES = 8
MIN_UNMISTAKABLE_BYTES = 10
MAX_PASSWORD_BYTES = 40
MIN_CASE_CHANGES = 4
# Random text changes between capitals, small letters and digits every two characters or so.
MAX_RANDOM_RUN = 3.2
MAX_SHARE_OF_WORDS = 0.55
MAX_SHARE_OF_WORDS_IN_CODE = 0.45

_RUN = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+|\d+")
_SYLLABLES = re.compile(rb"[A-Z]?(?=[a-z]{0,3}[aeiou])[a-z]{3,}")
_HAS_SYMBOL = re.compile(rb"[!#$%^&*@?~(){}\[\]<>,;]|[=:]\w").search
_ALL_KINDS = re.compile(rb"(?=.*[a-z])(?=.*[A-Z]).*\d").match
_STREWN = re.compile(rb"\d[A-Za-z]|[a-z][A-Z]{2}|[a-z][A-Z][a-z]?[A-Z][^a-z]").search
_NOTATION = "|".join(
    (
        r".*(?:[\s\\]|%[2-7C][0-9A-F].*%|%2[0CF]|%7C|%3[ABD]|&#|&[a-z]+;|&quot).*",  # escapes
        r".*(?:->|!\.|\(\)|::|://).*|[\w.]*[a-z]{3}\w*(?:\(.*\)|\[.*\]|<.*>)[,;:.]?",  # calls
        r"\w*[a-z]{3}\d*[A-Za-z]*&|[A-Za-z]+\$\d[,;]?|\w+#[a-z]+\d?|(?:\w+\$+){3}.*",  # names
        r".*==.*\w|.*\*\*.*|\w{1,4}(?:\*\w{1,4}){2,}|[a-z]\w+%\d+|\d\^.*",  # formulas
        r".*\[.-.*|\*.*\*.*|.*_.*\*.*\*.*",  # patterns
        r"[\w+/:=-]{16,}",  # base64, which is judged as a key
    )
)


def is_strong_password(value: bytes) -> bool:
    """Letters, digits and a symbol, as a password policy demands."""
    if not (MIN_STRONG_BYTES <= len(value) <= MAX_PASSWORD_BYTES and _HAS_SYMBOL(value)):
        return False
    if fits(_NOTATION, value):
        return False
    if fits(r".*[(){}\[\]<>,;:=/].*", value) and not fits(r".*\w[!#%^@~].*", value):
        # Code has these, so there has to be next to nothing in it that reads as a word.
        is_long = len(value) >= MIN_UNMISTAKABLE_BYTES
        return is_long and _is_jumbled(value, MAX_SHARE_OF_WORDS_IN_CODE) and bool(_STREWN(value))
    is_chosen = _ALL_KINDS(value) or re.search(rb"[A-Za-z]{3}\d+[!#$]|[a-z][@$]+[a-z]+\d", value)
    return _is_jumbled(value) or (bool(is_chosen) and not fits(r".*[/:=].*|\w+\*\w+", value))


def is_unmistakable(value: bytes) -> bool:
    """A strong password that needs no word beside it."""
    is_plain = fits(r"[A-Za-z0-9][\w!#$%^&*@-]*[!#$%^&@][\w!#$%^&*@-]*", value)
    return is_plain and len(value) >= MIN_UNMISTAKABLE_BYTES and bool(_ALL_KINDS(value))


def is_random(value: bytes) -> bool:
    """A key in hex, base32, base64 or their likes."""
    if not fits(r"[\w+/.~:-]{8,}=*", value):
        return False
    if value.islower() or value.isupper():
        strewn = r"(?:[\w-]*\d[A-Za-z]){2}[\w-]*=*"
        is_unbroken = compiled(r"[A-Za-z0-9]{12}").search(value) is not None
        return is_unbroken and fits(strewn, value) and not fits(r"(?:.*\b[a-z]{3,}-){3}.*", value)
    return _is_jumbled(value)


def _is_jumbled(value: bytes, max_words: float = MAX_SHARE_OF_WORDS) -> bool:
    runs = _RUN.findall(value)
    size = sum(map(len, runs))
    if size < MIN_PASSWORD_BYTES or size > MAX_RANDOM_RUN * len(runs):
        return False
    is_mixed = _ALL_KINDS(value) or len(re.findall(rb"[a-z][A-Z]", value)) > MIN_CASE_CHANGES
    return bool(is_mixed) and sum(map(len, _SYLLABLES.findall(value))) < max_words * size
