"""Files whose whole content is a credential, known by their names."""

import re

_NAMES = frozenset(
    """
    .netrc _netrc .pgpass pgpass.conf .pg_service.conf .my.cnf .mylogin.cnf .npmrc .yarnrc.yml
    .pypirc .git-credentials .htpasswd .dockercfg .s3cfg .boto .vault-token .terraformrc .envrc
    .flaskenv .dev.vars .authinfo .secrets credentials kubeconfig master.key
    application_default_credentials.json oauth_creds.json credentials.tfrc.json credentials.db
    """.split()  # noqa: SIM905
)
_SUFFIXES = (
    *(".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".keytab", ".kdbx"),
    *(".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".kubeconfig", ".env"),
)
_PATHS = (
    *("/.kube/config", "/.docker/config.json", "/gh/hosts.yml", "/rclone/rclone.conf"),
    *("/.codex/auth.json", "/opencode/auth.json", "/composer/auth.json", "/huggingface/token"),
    "/etc/shadow",
)
_FOLDERS = ("/.gnupg/", "/.aws/sso/cache/", "/.aws/cli/cache/", "/.azure/msal_", "/run/secrets/")
# Source code may have a folder of such a name too, so there the kind of file decides.
_DATA_FOLDERS = frozenset({"secrets", ".secrets", "credentials", ".credentials", "creds"})
_SSH_KEYS = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_SSH_PUBLIC = ("config", "known_hosts", "authorized_keys")
# These say "credentials" only on a data file: `credentials.py` is source.
_DATA_STEMS = (
    *("credentials", "secrets.", "secret.", "client_secret"),
    *("service-account", "service_account", "serviceaccountkey"),
)
_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini", ".csv", ".properties")
_NAMED_FOR_A_SECRET = re.compile(
    r"\.(?:[\w-]*[_-])?(?:pass(?:word|wd)?|token|secret|api[_-]?key)(?:\.txt)?"
    r"|(?:[\w-]*[_.-])?(?:pass(?:words?|wd)?|token|secrets?|api[_-]?keys?|creds|credentials)\.txt"
    r"|[\w-]+\.(?:secret|token|password)s?\.(?:json|ya?ml|toml)|[\w-]+-secrets?\.ya?ml"
)
_HARMLESS_WORDS = {"example", "sample", "template", "tmpl", "tpl", "dist", "schema", "pub"}
_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".rb", ".md")
_MAY_HOLD_CREDENTIALS = re.compile(r"[./_].*[./_]|credentials|kubeconfig").search


def holds_credentials(path: str) -> bool:
    path = f"/{path.lower()}"
    if not _MAY_HOLD_CREDENTIALS(path):  # most words of most commands
        return False
    folder, _, name = path.rpartition("/")
    if name.endswith(_SOURCE_SUFFIXES) or _HARMLESS_WORDS.intersection(
        name.replace("-", ".").replace("_", ".").split(".")
    ):
        return False
    is_data = "." not in name.lstrip(".") or name.endswith((*_DATA_SUFFIXES, ".txt", ".conf"))
    is_data = is_data and name not in ("", "package.json", "tsconfig.json", "cargo.toml")
    return (
        name in _NAMES
        or name.endswith(_SUFFIXES)
        or name.startswith((".env.", ".env-", ".env_", *_SSH_KEYS))
        or path.endswith(_PATHS)
        or any(known in path for known in _FOLDERS)
        or (folder.endswith("/.ssh") and not name.startswith(_SSH_PUBLIC))
        or (name.lstrip(".").startswith(_DATA_STEMS) and name.endswith(_DATA_SUFFIXES))
        or (is_data and not _DATA_FOLDERS.isdisjoint(folder.split("/")[-3:]))
        or _NAMED_FOR_A_SECRET.fullmatch(name) is not None
    )
