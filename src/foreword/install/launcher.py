"""The script that a host runs.

A host's settings name only this script, so they never change with Foreword's or Python's version
or place. That matters to Codex, which ties its trust to the command.
"""

import compileall
import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from foreword import client
from foreword.core.paths import private_folder, write_atomically

FALLBACK_MODULE = "foreword.hosts.setup.launcher"

_SCRIPT = """\
#!/bin/sh
# Foreword's hook for {host}. `foreword install` writes it, and `foreword uninstall` removes it.
exec 2>/dev/null
[ -n "${{FOREWORD_HOME-}}" ] || export FOREWORD_HOME={home}
{python} -I -S -c {from_bytecode} && exit 0
# The client has moved, as after an upgrade of Python. This way finds it, and rewrites this file.
{python} {flags} -m {module} {host} {home} && exit 0
if [ ! -e {failed} ]; then
  true >{failed}
  printf '{{"ts":"%s","stage":"launcher","error":{{"message":"%s"}}}}\\n' \\
    "$(date -u +%Y-%m-%dT%H:%M:%SZ)" {cause} >>{log}
fi
exit 0
"""


def python() -> str:
    """This interpreter, by the name that outlives an upgrade: `python`, not `python3.11`."""
    plain = Path(sys.executable).with_name("python")
    return str(plain) if plain.exists() and plain.samefile(sys.executable) else sys.executable


def marker(host: str) -> str:
    return f"/hooks/foreword-{host}"


def path(home: Path, host: str) -> Path:
    return Path(f"{home}{marker(host)}")


def command(home: Path, host: str) -> str:
    """For any shell. It exits 0 and says nothing when the script is gone."""
    return f"{shlex.quote(str(path(home, host)))} 2>/dev/null || true"


def sourcing_command(home: Path, host: str) -> str:
    """For a host that is known to use a POSIX shell. It saves the start of a second one."""
    script = shlex.quote(str(path(home, host)))
    return f"[ -r {script} ] && command . {script} 2>/dev/null || true"


def relay(source: Path, home: Path, host: str, timeout_seconds: int) -> str:
    """A JavaScript plugin, with the script's place filled in."""
    text = source.read_text("utf-8").replace("__TIMEOUT_MS__", str(timeout_seconds * 1000))
    return text.replace("__HOOK__", json.dumps(str(path(home, host))))


def script(home: Path, host: str) -> bytes:
    # An imported module is loaded from bytecode; a script is compiled on every run.
    folder = str(Path(client.__file__).parent)
    code = f"import sys;sys.path.append({json.dumps(folder, ensure_ascii=False)});import client"
    cause = f"the hook for {host} cannot start Foreword; reinstall it and run `foreword install`"
    values = {
        "home": home,
        "python": python(),
        "from_bytecode": f'{code};client.main("{host}")',
        "failed": _failure_flag(home, host),
        "cause": cause,
        "log": home / "logs" / "foreword.log",
    }
    quoted = {name: shlex.quote(str(value)) for name, value in values.items()}
    flags, module = " ".join(client.PYTHON_FLAGS), FALLBACK_MODULE
    text = _SCRIPT.format(host=host, flags=flags, module=module, **quoted)
    return text.encode(errors="surrogateescape")


def is_current(home: Path, host: str) -> bool:
    with suppress(OSError):
        return path(home, host).read_bytes() == script(home, host) and bool(
            path(home, host).stat().st_mode & 0o100
        )
    return False


def write(home: Path, host: str) -> None:
    private_folder(path(home, host).parent)
    private_folder(home / "logs")
    compileall.compile_file(client.__file__, quiet=2)
    if not is_current(home, host):
        write_atomically(path(home, host), script(home, host), 0o700)
    _failure_flag(home, host).unlink(missing_ok=True)


def remove(home: Path, host: str) -> None:
    path(home, host).unlink(missing_ok=True)
    _failure_flag(home, host).unlink(missing_ok=True)


def _failure_flag(home: Path, host: str) -> Path:
    """Keeps a broken install to one line in the log."""
    return Path(f"{path(home, host)}.failed")
