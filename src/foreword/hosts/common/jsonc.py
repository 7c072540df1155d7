"""JSON with comments, and with a comma after the last member, made plain."""

import re

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
COMMENT = r"//[^\r\n\u2028\u2029]*|/\*.*?\*/"
_STRING_OR_COMMENT = re.compile(rf"({STRING})|{COMMENT}", re.DOTALL)
# A comma that follows no member is kept, to be refused.
_STRING_OR_LAST_COMMA = re.compile(rf"({STRING}|[\[{{]\s*,)|,(?=\s*[}}\]])", re.DOTALL)


def without_comments(text: str) -> str:
    """Blanks take their place, so that an error's line and column stay true."""
    return _STRING_OR_COMMENT.sub(lambda m: m[1] or re.sub(r"\S", " ", m[0]), text)


def without_last_commas(text: str) -> str:
    return _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or " ", text)
