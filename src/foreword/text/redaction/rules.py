"""Finding secrets: two fast passes pick the lines that the rules then look at."""

import re
from collections.abc import Callable, Iterator

from foreword.text.redaction import blocks, values
from foreword.text.redaction.assignments import ASSIGNMENT, assignments
from foreword.text.redaction.formats import FORMATS
from foreword.text.redaction.patterns import Span, compiled, compiled_set, fits

_TOKENS = "|".join(format.pattern for format in FORMATS)
# In escaped text and in URLs, a letter or a digit stands before a word's start.
_TOKEN = rf"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{{2}}|\[[\d;]*m)({_TOKENS})"
_QUOTE = r"""\\*["'`]?"""
_WORD = r"""[^\s"'`\\]"""
_ARGUMENT = rf"""(?:'([^'\n]+)'|\\*"([^"\n\\]+)\\*"|({_WORD}+))"""
_OTHER_ARGUMENTS = r"(?: +[^\s|;&]+){0,12}?"


def _is_given(value: bytes) -> bool:
    return not values.is_placeholder(value)


def _is_token(value: bytes) -> bool:
    """`sk-` and a few words is a CSS class, and a row of x's is documentation."""
    return not fits(r"[a-z]+(?:[_-][a-z]{1,15}\d?){3,}|(?i:.*[_-]x{8,}|.*your[_-].*here)", value)


def _is_credential(value: bytes) -> bool:
    return _is_given(value) and not (values.is_word(value) or values.is_code(value))


def _is_said(value: bytes) -> bool:
    """In "the password is wrong", no password is given."""
    return _is_credential(value) and not values.is_location(value) and not value.startswith(b"(")


def _is_unguessable(value: bytes) -> bool:
    """For places that only hint at a secret, where a commit hash or a path may stand as well."""
    is_name = values.is_identifier(value) or values.is_location(value) or values.is_code(value)
    return values.looks_generated(value) and _is_given(value) and not is_name


def _is_random(value: bytes) -> bool:
    """Digits are strewn through it, as they are through no name."""
    return _is_unguessable(value) and fits(r"(?:.*\d[A-Za-z]){3}.*|.*/.*[A-Z]{4}.*\d.*", value)


def _is_own(value: bytes) -> bool:
    """A plain word counts too, unless it says what state the password is in."""
    state = (
        r"(?i:.*(?:ed|ing|ly|ory|ary|ive|ble|al|ent|ant|ous|ic|en|wn)|\w{1,5}"
        r"|(?:in)?(?:correct|valid|secure)|strong|unique|simple|plaintext|private|longer|shorter)"
    )
    return _is_said(value) or (_is_given(value) and value.isalpha() and not fits(state, value))


_BREAK = r"(?:\r?\n|(?:\\+r)?\\+n)"
_AWS_SECRET = r"([A-Za-z0-9+/]{40})(?:[^A-Za-z0-9+/]|$)"
# The programs whose `-p` is a password.
_LOGINS = r"(?:(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore)?|twine upload)"
_READS_PASSWORD = r"(?:sudo -S|[^\n|]*--(?:password-stdin|with-token))"
# The patterns are matched as Latin-1, so these are their UTF-8 bytes.
_PASSWORD_ABROAD = "[Cc]ontraseña|(?:П|п)ароль|[Hh]asło|密码|密碼|パスワード|비밀번호"
_IS = r"(?: (?:for|to|of|on) \S+(?: \S+)?)? (?:is|was)(?: now)?:? +"
_SENTENCE_WORD = rf"""({_WORD}*[^\s"'`\\.,;:)])"""

# In each pattern, the one group that takes part is the secret.
_RULES: tuple[tuple[str, Callable[[bytes], bool]], ...] = (
    (_TOKEN, _is_token),
    # In URLs
    (r"""://[^\s:/"'\\]*:([^\s/"'\\]+)@[\w\[$<{]""", _is_given),
    (r"""://[\w.%-]+:([^\s/"'\\@\d][^\s"'\\@]*)@[\w.-]+""", _is_given),
    (r"""\w:([^\s"'\\]+)@(?:tcp|unix)\(""", _is_given),
    (r"(?i:password|secret|token|api_?key)%3D([\w.~-]+)", _is_credential),
    (r"://([\w-]{20,})@", values.looks_generated),
    (r"[?&](?i:sig|(?:x-amz-|x-goog-)?signature|key)=([\w%+/=-]{20,})", _is_credential),
    # In headers
    (
        rf"(?i:authorization){_QUOTE}\]? ?[:=,] *{_QUOTE}(?i:basic|bearer|token|apikey|bot) +"
        r"([\w+/=.~-]{6,})",
        lambda value: _is_given(value) and not fits(r"[a-z_]{1,15}\.?", value),
    ),
    (rf"(?i:authorization){_QUOTE}: *{_QUOTE}([\w+/=.~-]{{16,}})", _is_credential),
    (r"(?i:bearer) +([\w+/=.~-]{16,})", values.looks_generated),
    (
        rf"""(?i:cookie){_QUOTE}: *{_QUOTE}([\w.-]+=[^\r\n"'\\]{{8,}})""",
        lambda value: any(map(values.looks_generated, value.split())),
    ),
    # In commands and in files with a syntax of their own
    (rf"""curl\b[^\n|]*? (?:-u ?|--user[ =]){_QUOTE}[^\s:"']*:({_WORD}+)""", _is_given),
    (rf"(?:mysql|mysqldump|mysqladmin|mariadb){_OTHER_ARGUMENTS} -p{_ARGUMENT}", _is_given),
    (rf"(?:sshpass|{_LOGINS}{_OTHER_ARGUMENTS}) -p ?{_ARGUMENT}", _is_given),
    (rf"(?:sqlcmd{_OTHER_ARGUMENTS} -P| -(?:store|key)pass|:_authToken) {_ARGUMENT}", _is_given),
    (rf"htpasswd -\w*b\w* \S+ \S+ {_ARGUMENT}", _is_given),
    (rf"sqlplus (?:-\w+ )*\w+/({_WORD}+)@", _is_given),
    (
        rf"echo (?:-n )?{_ARGUMENT} ?\| ?{_READS_PASSWORD}",
        _is_given,
    ),
    (rf"gh secret set{_OTHER_ARGUMENTS} (?:-b|--body)[ =]{_ARGUMENT}", _is_given),
    (rf"curl\b[^\n|]*? (?:-b|--cookie) {_QUOTE}[\w.-]+=({_WORD}+)", values.looks_generated),
    (rf"redis-cli{_OTHER_ARGUMENTS} -a {_ARGUMENT}", _is_given),
    (r"(?:(?i:' identified by|with password)|IDENTIFIED BY|PASSWORD) '([^'\n]+)'", _is_given),
    (r"identified by '([^'\n]+)'", _is_credential),
    (r"""define\( ?\\*["']\w*(?:PASSWORD|_SALT)\\*["'], *\\*["']([^"'\\\n]+)""", _is_given),
    (r"""(?i:set_?password\(|login\(\\*["'][^"'\n]+["'], *)\\*["']([^\s"'\\]+)""", _is_credential),
    (
        rf"(?i:password|secret|token|api_?key):(?: [|>]-?)?{_BREAK} *({_WORD}+)(?:{_BREAK}|$)",
        _is_unguessable,
    ),
    (rf"(?i:password)(?: ?\| ?|\t|\\+t)`?({_WORD}+)", _is_unguessable),
    (rf"\b(?i:key) ?[:=] ?{_QUOTE}([\w+/=]{{32,}})", _is_random),
    (rf"A[KS]IA[A-Z0-9]{{16}}[^\n]*?(?:[ ,:=\t\"']|\\t){_AWS_SECRET}", _is_random),
    (rf"(?:machine \S+|default)\s+login \S+\s+password ({_WORD}+)", _is_given),
    (r"(?i:<(?:password|secret|api_?key|token)>([^<\s]+)</)", _is_given),
    (rf"(?:ENV \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)|requirepass) +{_ARGUMENT}", _is_credential),
    (r"aws_(?:secret_access_key|session_token) +([\w+/=]{20,})", values.looks_generated),
    (r"""[Aa]uth=?\(\\*["'][^\s"']+["'], *\\*["']([^\s"'\\]+)""", _is_credential),
    (r"""_(?:PASSWORD|SECRET|TOKEN|KEY)\\*["'], *\\*["']([^\s"'\\]+)""", values.looks_generated),
    # In prose
    (rf"""(?i:password|passphrase){_IS}\\*["'`]([^\n"'`\\]+)""", _is_given),
    (rf"(?i:pass(?:word|phrase|code)){_IS}{_QUOTE}{_SENTENCE_WORD}", _is_said),
    (rf"(?i:api[ _]key|token|secret){_IS}{_QUOTE}([\w+/=-]{{13,}})", values.looks_generated),
    (rf"(?i:api[ _]key|token|secret(?: key)?) {_QUOTE}([\w+/=-]{{24,}})", _is_random),
    (
        rf"(?:{_PASSWORD_ABROAD})(?: ?[:=]|：|是|は) ?{_QUOTE}([!#-&(-\[\]-_a-~]{{4,}})",
        _is_credential,
    ),
    (rf"(?i:(?:my|our|the)(?: \w+)? password){_IS}(\w+)(?:[.,;]|\r?\n|$)", _is_own),
    (rf"(?i:password) (?:to )?{_QUOTE}([A-Za-z]+[\d!@#][\w!@#$%^&*-]*)", _is_credential),
)
_BLOCKS = (
    (blocks.PRIVATE_TAG, blocks.private_spans),
    (blocks.KEY_EDGE, blocks.private_keys),
    (blocks.PUTTY_KEY, blocks.putty_keys),
)
_PATTERNS = tuple(pattern for pattern, _ in (*_RULES, *_BLOCKS))
_MAX_COUNT = 4


def _loosened(*patterns: str) -> str:
    """Matches wherever one of them does, with no count past a few."""
    return re.sub(
        r"\{(\d+),?\d*\}",
        lambda count: f"{{{min(int(count[1]), _MAX_COUNT)},}}",
        "|".join(patterns),
    )


# Counting far, or making one sieve of the two, multiplies the states of RE2's automaton past what
# it caches, which makes it six times slower.
_SIEVES = (_loosened(_TOKEN), _loosened(ASSIGNMENT, *(p for p in _PATTERNS if p != _TOKEN)))


def find(data: bytes) -> Iterator[Span]:
    """Spans of secrets, in no order. They may overlap."""
    block_finders = set()
    for start, end in {span for sieve in _SIEVES for span in _suspect_lines(data, sieve)}:
        lines = data[start:end]
        spans = list(assignments(lines))
        for index in compiled_set(_PATTERNS).Match(lines) or ():
            if index < len(_RULES):
                spans += _by_rule(lines, *_RULES[index])
            else:
                block_finders.add(_BLOCKS[index - len(_RULES)][1])
        yield from ((start + first, start + last) for first, last in spans)
    for finder in block_finders:
        yield from finder(data)


def _suspect_lines(data: bytes, sieve: str) -> Iterator[Span]:
    end = 0
    while end < len(data) and (hit := compiled(sieve, groups=False).search(data, end)):
        start = max(end, data.rfind(b"\n", end, hit.start()))
        end = data.find(b"\n", hit.end())
        if end >= 0 and data[start:end].rstrip().endswith((b":", b"|", b">", b"|-", b">-")):
            end = data.find(b"\n", end + 1)  # the value may stand on the next line
        end = len(data) if end < 0 else end
        yield start, end


def _by_rule(lines: bytes, pattern: str, is_secret: Callable[[bytes], bool]) -> Iterator[Span]:
    for match in compiled(pattern).finditer(lines):
        if is_secret(match[match.lastindex]):
            yield match.span(match.lastindex)
