"""Secrets that run over many lines: private keys, Kubernetes Secrets, `<private>` spans."""

from collections.abc import Iterator

from foreword.text.redaction import values
from foreword.text.redaction.patterns import Span, compiled, fits

# The second spelling of each bracket is how Go writes it in JSON.
PRIVATE_TAG = r"(?:<|\\u003c)\\?/?(?i:private)(?: \w+=[^<>\n]*)?(?:>|\\u003e)"
KEY_EDGE = r"-----? ?(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-----?"
PUTTY_KEY = r"Private-Lines: \d+"
KUBERNETES_SECRET = r"kind: Secret\b"

_BASE64 = "[A-Za-z0-9+/=]"
_BREAK = r"(?:\s|\\+[nr])"
# Between a key's lines stand quotes, line numbers or a diff's + and -, but no words.
_GAP = r"(?:\\+[nrt]|[^A-Za-z])*?"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*"
_LINE = rf"{_GAP}(?:{_BASE64}{{16,}}|{_HEADER})"
_CUT_AT_END = rf"(?:{_LINE})+(?:{_BREAK}+{_BASE64}+$)?|{_BREAK}+{_BASE64}+$"
_CUT_AT_START = rf"(?:{_BASE64}+{_BREAK}+)?(?:{_BASE64}{{40,}}{_GAP})+(?:{_BASE64}+{_GAP})*?$"
MAX_KEY_BYTES = 65_536


def private_spans(data: bytes) -> Iterator[Span]:
    """Spans may nest. One that is never closed runs to the end."""
    depth = start = 0
    is_markup = False
    for tag in compiled(PRIVATE_TAG).finditer(data):
        if b"/" in tag.group().partition(b" ")[0]:
            if depth == 1:
                yield start, tag.end()
            depth = max(0, depth - 1)
        elif depth:
            depth += 1
        else:
            depth, start = 1, tag.start()
            # Unclosed, `<private>` in backticks is a mention, and List<Private> is a type.
            is_markup = b"Private" in tag.group() or _in_backticks(data, *tag.span())
        if depth > 1 and is_markup and b"Private" not in tag.group():
            depth, start, is_markup = 1, tag.start(), _in_backticks(data, *tag.span())
    if depth and not is_markup:
        yield start, len(data)


def _in_backticks(data: bytes, start: int, end: int) -> bool:
    return data[start - 1 : start] == data[end : end + 1] == b"`"


def private_keys(data: bytes) -> Iterator[Span]:
    """Whole keys, and keys that lost either end. A header with no key under it is just code."""
    edges = [edge.span() for edge in compiled(KEY_EDGE).finditer(data)]
    closed = 0
    for index, (start, end) in enumerate(edges):
        following = edges[index + 1] if index + 1 < len(edges) else (len(data), len(data))
        if b"BEGIN" in data[start:end]:
            body = data[end : following[0]]
            if b"END" in data[slice(*following)] and _is_key(body):
                closed = following[1]
                yield start, closed
            elif rest := compiled(_CUT_AT_END).match(body):
                yield start, end + rest.end()
        elif end > closed:
            floor = edges[index - 1][1] if index else 0
            if rest := compiled(_CUT_AT_START).search(data[floor:start]):
                yield floor + rest.start(), end


def putty_keys(data: bytes) -> Iterator[Span]:
    for key in compiled(rf"{PUTTY_KEY}(?:{_BREAK}+{_BASE64}{{8,}})+").finditer(data):
        yield key.span()


def kubernetes_secrets(data: bytes) -> Iterator[Span]:
    """Every value under a Secret's `data` is one, whatever its name."""
    line_start = r"(?:\r?\n|\\+n)(?: *\d+(?:\t|\xe2\x86\x92)|\+)?"
    field = rf"""{line_start} +[\w.-]+: +(?:\\*["'])?([^\r\n"'\\]+)(?:\\*["'])?"""
    for document in compiled(r"(?s).+?(?:---(?:\r?\n|\\+n)|$)").finditer(data):
        if compiled(KUBERNETES_SECRET).search(document[0]):
            block = compiled(rf"\b(?:data|stringData):(?:{field})+").search(data, *document.span())
            for found in compiled(field).finditer(data, *block.span()) if block else ():
                if not values.is_placeholder(found[1]):
                    yield found.span(1)


def _is_key(body: bytes) -> bool:
    return len(body) < MAX_KEY_BYTES and (
        fits(rf"{_BREAK}*(?:{_BASE64}+{_BREAK}*)+", body)
        or compiled(rf"{_BASE64}{{40}}").search(body) is not None
    )
