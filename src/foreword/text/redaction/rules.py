"""Secrets known by what stands around them: in URLs, headers, commands, code and prose."""

from collections.abc import Callable

from foreword.text.redaction import values
from foreword.text.redaction.formats import FORMATS
from foreword.text.redaction.patterns import fits

Rule = tuple[str, Callable[[bytes], bool]]  # a pattern, and the check of what it found

_TOKENS = "|".join(FORMATS)
# In escaped text and in URLs, a letter or a digit stands before a word's start.
TOKEN = rf"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{{2}}|\[[\d;]*m)({_TOKENS})"
_QUOTE = r"""\\*["'`]?"""
_WORD = r"""[^\s"'`\\]"""
_ARGUMENT = rf"""(?:'([^'\n]+)'|\\*"([^"\n\\]+)\\*"|({_WORD}+))"""
# A command goes on after a backslash at the end of its line.
_SPACE = r"(?:[ \t]|\\\r?\n|\\\\+n)+"
_OTHER_ARGUMENTS = rf"(?:{_SPACE}[^\s|;&]+){{0,12}}?{_SPACE}"
_CURL = rf"curl\b(?:[^\n|]|\\\r?\n)*?{_SPACE}"


def _is_given(value: bytes) -> bool:
    return not values.is_placeholder(value)


def is_token(value: bytes) -> bool:
    """`sk-` and a few words is a CSS class, and a row of x's is documentation."""
    return not fits(r"[a-z]+(?:[_-][a-z]{1,15}\d?){3,}|(?i:.*[_-]x{8,}|.*your[_-].*here)", value)


def _is_credential(value: bytes) -> bool:
    return _is_given(value) and not (values.is_word(value) or values.is_code(value))


def _is_said(value: bytes) -> bool:
    """In "the password is wrong", no password is given."""
    return _is_credential(value) and not values.is_location(value) and not value.startswith(b"(")


def _is_generated(value: bytes) -> bool:
    is_name = values.is_location(value) or values.is_code(value)
    return values.looks_generated(value) and _is_given(value) and not is_name


def _is_unguessable(value: bytes) -> bool:
    """For places that only hint at a secret, where a commit hash may stand as well."""
    return _is_generated(value) and not values.is_identifier(value)


def _is_random(value: bytes) -> bool:
    """Digits are strewn through it, as they are through no name."""
    return _is_unguessable(value) and fits(r"(?:.*\d[A-Za-z]){3}.*|.*/.*[A-Z]{4}.*\d.*", value)


def _is_chosen(value: bytes) -> bool:
    return values.looks_secret(value) or (values.is_memorable(value) and not values.is_word(value))


def _is_second(value: bytes) -> bool:
    """The string after a user's name may as well be a host or a version."""
    return values.may_be_password(value) or values.looks_generated(value)


def _is_own(value: bytes) -> bool:
    """A plain word counts too, unless it says what state the password is in."""
    state = (
        r"(?i:.*(?:ed|ing|ly|ory|ary|ive|ble|al|ent|ant|ous|ic|en|wn)|\w{1,5}"
        r"|(?:in)?(?:correct|valid|secure)|strong|unique|simple|plaintext|private|longer|shorter)"
    )
    return _is_said(value) or (_is_given(value) and value.isalpha() and not fits(state, value))


_BREAK = r"(?:\r?\n|(?:\\+r)?\\+n)"
_GAP = r"(?:\s|\\+[nrt])*"
_AWS_SECRET = r"([A-Za-z0-9+/]{40})(?:[^A-Za-z0-9+/]|$)"
# Programs, and what stands just before the password in their arguments.
_PASSWORD_FLAGS = {
    r"mysql|mysqldump|mysqladmin|mariadb|\b7z": "-p",
    r"(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore)?|twine upload": "-p ?",
    r"sqlcmd|ipmitool|\b(?:un)?zip": "-P ",
    "redis-cli": "-a ",
    "ldap(?:search|add|modify|whoami)": "-w ",
    "smbclient": r"-U [^\s%]+%",
    r"\bhttps?": r"-a [^\s:]+:",
    "rabbitmqctl": r"(?:add_user|change_password) \S+ ",
    "ssh-keygen": "-N ",
    "lftp": r"-u '?[^\s,]+,",
    "mc alias": r"https?://\S+ \S+ ",
    "gh secret set": "(?:-b|--body)[ =]",
}
_WITH_PASSWORD_FLAG = "|".join(
    [
        "sshpass -p ?",
        *(f"(?:{name}){_OTHER_ARGUMENTS}{flag}" for name, flag in _PASSWORD_FLAGS.items()),
    ]
)
_CONNECTS = r"(?:getConnection|mysqli|_connect|PDO)\(|SecureString "
_TAKES_A_LOGIN = r"[Aa]uth(?:=|enticat[a-z]+(?:Token)?)?|[Cc]redentials?(?:\.create)?|Token|Client"
_SECRET_NAME = "(?i:password|secret|token|api[ _-]?key)"
# After a name: a call, the next argument, or a fallback.
_LEADS_TO_VALUE = rf"""(?:\(|\\*["'], *|{_QUOTE}\]? (?:\|\||\?\?)=? |\[\] = )"""
_SETS_VARIABLE = r"(?:ENV|setenv|set -\w+|#define)"
_SETS_PASSWORD = "requirepass|masterauth|rootpw|bindpw"
_READS_PASSWORD = (
    r"(?:sudo -S|[^\n|]*(?:--password-stdin|--with-token|secrets? (?:put|set|create)))"
)
_IS = r"(?: (?:for|to|of|on) \S+(?: \S+)?)? (?:is|was)(?: now)?:? +"
_SENTENCE_WORD = rf"""({_WORD}*[^\s"'`\\.,;:)])"""

# In each pattern, the one group that takes part is the secret.
RULES: tuple[Rule, ...] = (
    # In URLs
    (r"""://[^\s:/"'\\]*:([^\s/"'\\]+)@[\w\[$<{]""", _is_given),
    (r"""://[\w.%-]+:(\d*[A-Za-z+][^\s"'\\@]*|[^\s/"'\\@\d][^\s"'\\@]*)@[\w.-]+""", _is_given),
    (r"""\w:([^\s"'\\]+)@(?:tcp|unix)\(""", _is_given),
    (r"(?i:password|secret|token|api_?key)%3D([\w.~-]+)", _is_credential),
    (r"://([\w-]{20,})@", values.looks_generated),
    (r"[?&](?i:sig|(?:x-amz-|x-goog-)?signature|key)=([\w%+/=-]{20,})", _is_credential),
    (r"[?&](?:appid|code)=([\w%+/=-]{20,})", _is_random),
    (r"(?:infura\.io/v3|alchemy\.com/v2)/([\w-]{20,})", values.looks_generated),
    # In headers
    (
        rf"(?i:authorization){_QUOTE}\]? ?[:=,] *{_QUOTE}(?i:basic|bearer|token|apikey|bot) +"
        r"([\w+/=.~-]{6,})",
        lambda value: _is_given(value) and not fits(r"[a-z_]{1,15}\.?", value),
    ),
    (
        rf"(?i:authorization){_QUOTE}: *{_QUOTE}(?:[\w-]{{2,15}} )?([\w+/=.~-]{{16,}})",
        _is_credential,
    ),
    (r"(?i:bearer) +([\w+/=.~-]{16,})", values.looks_generated),
    (
        rf"""(?i:cookie){_QUOTE}: *{_QUOTE}([\w.-]+=[^\r\n"'\\]{{8,}})""",
        lambda value: any(map(values.looks_generated, value.split())),
    ),
    # In commands
    (rf"(?: -(?:store|key)pass|:_authToken|htpasswd -\w*b\w* \S+ \S+) {_ARGUMENT}", _is_given),
    (rf"(?:sqlplus (?:-\w+ )*|jdbc:oracle:\w+:)\w+/({_WORD}+)@", _is_given),
    (rf"echo (?:-n )?{_ARGUMENT} ?\| ?{_READS_PASSWORD}", _is_given),
    (rf"echo {_QUOTE}[\w-]+:({_WORD}+){_QUOTE} ?\| ?(?:sudo )?chpasswd", _is_given),
    # In code, and in files with a syntax of their own
    (
        r"(?:(?i:' identified by|(?:with|user \w+) password)|IDENTIFIED BY|PASSWORD) '([^'\n]+)'",
        _is_given,
    ),
    (r"identified by '([^'\n]+)'", _is_credential),
    (r"""define\( ?\\*["']\w*(?:PASSWORD|_SALT)\\*["'], *\\*["']([^"'\\\n]+)""", _is_given),
    (r"""(?i:set_?password\(|login\(\\*["'][^"'\n]+["'], *)\\*["']([^\s"'\\]+)""", _is_credential),
    (
        rf"{_SECRET_NAME}:(?: [|>]-?)?{_BREAK} *({_WORD}+)(?:{_BREAK}|\\*\"|\r?$)",
        _is_unguessable,
    ),
    (rf"A[KS]IA[A-Z0-9]{{16}}[^\n]*?(?:[ ,:=\t\"']|\\t){_AWS_SECRET}", _is_random),
    (rf"(?:machine \S+|default)\s+login \S+\s+password ({_WORD}+)", _is_given),
    (r"(?i:<(?:password|secret|api_?key|token)>([^<\s]+)</)", _is_given),
    (
        rf"(?:{_SETS_VARIABLE} \w*(?:PASSWORD|SECRET|TOKEN|API_KEY)|{_SETS_PASSWORD}) +{_ARGUMENT}",
        _is_credential,
    ),
    (rf"""(?:{_TAKES_A_LOGIN})\(\\*["'][^\s"']+["'], *\\*["']([^\s"'\\]+)""", _is_second),
    (rf"""(?:{_SECRET_NAME}|_KEY){_LEADS_TO_VALUE}\\*["']([^\s"'\\]+)""", _is_generated),
    (rf"{_SECRET_NAME}</key>{_GAP}<string>([^<\s]+)", _is_given),
    (rf"{_SECRET_NAME}&quot;: ?&quot;(\S+?)&quot;", _is_credential),
    (
        rf"""{_SECRET_NAME}\\*" \{{{_GAP}(?:type += \w+{_GAP})?default += \\*"({_WORD}+)""",
        _is_credential,
    ),
    (rf"\w:[56]432:[\w*-]+:[\w-]+:({_WORD}+)", _is_generated),  # a line of .pgpass
    # In prose
    (rf"(?i:(?:seed|recovery) phrase|mnemonic){_IS}((?:[a-z]{{3,8}} ){{11,}}[a-z]+)", _is_given),
    (rf"""(?i:password|passphrase){_IS}\\*["'`]([^\n"'`\\]+)""", _is_given),
    (rf"(?i:pass(?:word|phrase|code)|\bpwd?){_IS}{_QUOTE}{_SENTENCE_WORD}", _is_said),
    (rf"(?i:api[ _]key|token|secret){_IS}{_QUOTE}([\w+/=-]{{13,}})", values.looks_generated),
    (rf"(?i:(?:api|secret|my|our)[ _]key(?: is)?) {_QUOTE}([\w+/=-]{{24,}})", _is_generated),
    (rf"(?i:password|api key)(?:(?: [^\s:\\]+){{1,5}}:|'s| ->) +{_QUOTE}({_WORD}+)", _is_generated),
    (rf"(?i:(?:my|our|the)(?: \w+)? password){_IS}(\w+)(?:[.,;]|\r?\n|\r?$)", _is_own),
)
# These run far along a line, which is slow, so they are tried only where `LONG_RULE_CUES` matches.
LONG_RULES: tuple[Rule, ...] = (
    (rf"(?:{_WITH_PASSWORD_FLAG}){_ARGUMENT}", _is_given),
    (rf"""{_CURL}(?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =]){_QUOTE}[^\s:"']*:({_WORD}+)""", _is_given),
    (rf"""{_CURL}(?:-[a-zA-Z]*u ?|--user[ =]){_QUOTE}([\w-]{{16,}}):""", values.looks_generated),
    (rf"{_CURL}(?:-b|--cookie) {_QUOTE}[\w.-]+=({_WORD}+)", values.looks_generated),
    (rf"""(?:{_CONNECTS})(?:[^\n]*?, *\\*["']\w+\\*["'], *)?\\*["']({_WORD}+)""", _is_chosen),
    (  # a browser's tool names a field, and then gives what to type in it
        r"""[^\s]": ?\\*"[^"\n]*(?i:password)[^{}\n]*?"(?:text|value)\\*": ?\\*"([^\s"\\]+)""",
        _is_chosen,
    ),
)
LONG_RULE_CUES = (
    rf"(?:curl|sshpass|{'|'.join(_PASSWORD_FLAGS)})[ \t]|{_CONNECTS}"
    r"""|"(?:text|value)\\*": ?\\*"[^\s"\\]{6}"""
)
