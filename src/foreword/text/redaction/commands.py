"""Commands that print secrets, known by their words, whatever wraps them and in whatever order."""

import re
from enum import IntEnum

from foreword.text.redaction.patterns import compiled, compiled_set


class Prints(IntEnum):
    ANYTHING_ELSE = 0
    SOME_SECRETS = 1  # among other things, and under names that need not say so
    A_SECRET = 2


_SECRET = (
    r"(?:\S*[^a-z\s])?(?:secret\w*|\w*passw\w*|credentials?|creds|token|keyvault|keychain|keyring"
    r"|connection-?string|with-decryption|(?:api|access|list)-?keys?|keys|requirepass|psk)(?:[-/=]\S*)?"
    r"|\S*_(?:key|pass|pwd?|dsn)"
)
_CLOUD = (
    "aws|az|gcloud|doctl|heroku|fly|flyctl|vercel|netlify|railway|wrangler|supabase|firebase|oci"
    "|ibmcloud|linode-cli|hcloud|scw|pscale|neonctl|turso|stripe|argocd|cf|kubeadm|consul|nomad"
)
# A command matches a row if it has a word for each of the row's patterns.
_ONLY_SECRETS = (
    (
        "kubectl|oc|k|kubecolor",
        r"secrets?(?:[/,]\S*)?|\S+,secrets?",
        r"-o\S*|--(?:output|templ)\S*",
    ),
    ("kubectl|oc", "view-secret|extract|token|--raw|--show-token"),
    (_CLOUD, r"(?:get|print|show)-\S*(?:secret-value|password|token|connection-string)"),
    (_CLOUD, "--with-decryption|auth:token|config:get"),
    (_CLOUD, "secrets?", "access|show|get|download|reveal"),
    ("(?:gh|glab|fly|flyctl) auth token",),
    ("vault|bao|op|bw|lpass|rbw|gopass|keyring|secret-tool|chamber", "get|read|show|lookup|unwrap"),
    (r"pass (?:show|\S+/\S+)",),
    ("doppler|infisical", "secrets|export"),
    ("sops|gpg|age|ansible-vault|openssl|kms", "-d|-?-?decrypt|view"),
    ("security", r"find-\w+-password"),
    ("terraform|tofu|terragrunt|pulumi", "output|config", _SECRET),
    ("pulumi", "--show-secrets"),
    ("rails", "credentials:show"),
    ("printenv", _SECRET),
    ("echo|printf", r"\$\{?\w*(?:password|secret|token|_key|_pass|_pwd?)\}?"),
)
_SOME_SECRETS = (
    (_SECRET,),
    (r"env|printenv|/proc/\S+/environ|vault|pwgen|mkpasswd|htpasswd",),
    ("terraform|tofu|terragrunt|pulumi|cdk", "output|show|state|console"),
    (
        f"{_CLOUD}|helm|compose|docker-compose",
        r"config|\S+-configuration|values|variables|vars|appsettings",
    ),
    ("docker|podman", "inspect"),
    (r"rand|\S*(?:gen\w*[-_:.]?key|key[-_:.]?gen|randombytes|/urandom)\S*",),
    ("base64", "-d|--decode"),
)
# These take such words as text to look for or to write, or as names of source files.
_WORKS_ON_SOURCE = re.compile(
    r"(?:grep|rg|ag|find|fd|ls|cd|sed|wc|mkdir|go|cargo|pytest|#|git (?!credential)"
    r"|gh (?!auth))\b"
)
_PATTERNS = tuple(dict.fromkeys(word for row in (*_ONLY_SECRETS, *_SOME_SECRETS) for word in row))
_WORDS = tuple(
    rf"""(?:^|[\s"'`|(,;&\[]|bin/)(?:{word})(?:$|[\s"'`|),;&\]\\])""" for word in _PATTERNS
)
# Every row has one of these, which are much cheaper to look for.
_WORTH_A_LOOK = (
    r"secret|pass|cred|token|key|crypt|vault|_pw|_dsn|connection|base64|inspect|rand|pwgen|psk"
    r"|printenv|environ|\benv\b|kubectl|terra|tofu|pulumi|doppler|infisical|chamber|helm|compose"
    rf"|\b(?:{_CLOUD}|cdk|oc|op|bw|rbw|bao|sops|gpg|age|openssl)\b"
)
_CAPTURED = re.compile(r"\$\([^()]*\)")
_HERE_DOCUMENT = re.compile(r"<<-? ?['\"]?(\w+).*?(?:\n\1\b|$)", re.DOTALL)
_COMMAND_END = re.compile(r"&&|\|\||[;\n]")
# A longer one is a script or a message, in which any word may turn up.
MAX_COMMAND_CHARS = 300


def prints(script: str) -> Prints:
    script = script.lower().replace("\\\n", " ")
    if not compiled(_WORTH_A_LOOK, False).search(script.encode(errors="replace")):
        return Prints.ANYTHING_ELSE
    commands = _COMMAND_END.split(_HERE_DOCUMENT.sub("", script))
    return max(_prints(command.strip()[:MAX_COMMAND_CHARS]) for command in commands)


def _prints(command: str) -> Prints:
    if _WORKS_ON_SOURCE.match(command) or "-stdin" in command:
        return Prints.ANYTHING_ELSE
    if command.startswith(("echo", "printf")):
        is_shown = "$" in command and "|" not in command and ">" not in command
        return _by_words(command) if is_shown else Prints.ANYTHING_ELSE
    return _by_words(_CAPTURED.sub("", command))  # what `$(...)` takes in is not shown


def _by_words(command: str) -> Prints:
    matched = compiled_set(_WORDS).Match(command.encode(errors="replace")) or ()
    found = {_PATTERNS[index] for index in matched}
    if any(map(found.issuperset, _ONLY_SECRETS)):
        return Prints.A_SECRET
    return (
        Prints.SOME_SECRETS if any(map(found.issuperset, _SOME_SECRETS)) else Prints.ANYTHING_ELSE
    )
