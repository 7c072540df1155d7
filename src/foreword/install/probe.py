"""Running a registered command as its host would, on a made-up project with data of its own."""

import importlib.util
import json
import shlex
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from foreword import client
from foreword.core import processes
from foreword.core.health import Check
from foreword.hosts.common.fields import mapping, string
from foreword.install import entries, launcher, spec
from foreword.install.installer import Installer

FIX = "run `foreword doctor --fix`"
SLOW_MILLISECONDS = 500
STOP_SECONDS = 60
FILE = "lighthouse.py"
PROMPT = f"Why does rotate_lighthouse_lamp in {FILE} turn the wrong way?"
CODE = "def rotate_lighthouse_lamp(lamp, degrees):\n    lamp.angle -= degrees\n    return lamp\n"
SETTINGS = {"timeout": 20_000, "idleSeconds": 30, "embedding": {"enabled": False}}


@contextmanager
def scratch(env: Mapping[str, str]) -> Iterator[tuple[Path, dict[str, str]]]:
    """A project, and an environment that gives it a daemon and a history apart from the user's."""
    with tempfile.TemporaryDirectory(prefix="foreword-", ignore_cleanup_errors=True) as name:
        project, data = Path(name, "project"), Path(name, "data")
        project.mkdir()
        (project / FILE).write_text(CODE)
        data.mkdir(mode=0o700)
        (data / "config.json").write_text(json.dumps(SETTINGS))
        own = {key: env[key] for key in ("HOME", "PATH") if key in env}
        own["FOREWORD_HOME"] = str(data)
        try:
            yield project, own
        finally:
            with suppress(TimeoutError):  # an idle daemon soon leaves by itself
                stop = [*processes.python("foreword"), "stop"]
                processes.run(stop, own, STOP_SECONDS, supervised=False)


def check(installer: Installer, project: Path, env: dict[str, str]) -> Check:
    name, command = f"{installer.host} hook", _registered_command(installer)
    payload = json.dumps(installer.setup.sample(PROMPT, str(project))).encode()
    # The first run may have to start the daemon. The second is the one that is timed.
    for _ in range(2):
        started = time.monotonic()
        try:
            shell, seconds = ["/bin/sh", "-c", command], spec.TIMEOUT_SECONDS
            done = processes.run(shell, env, seconds, payload, project, supervised=False)
        except TimeoutError:
            return Check(name, "fault", f"`{command}` did not answer in time", FIX)
        milliseconds = (time.monotonic() - started) * 1000
    if done.returncode:
        return Check(name, "fault", f"`{command}` exited with status {done.returncode}", FIX)
    if FILE.encode() not in done.stdout:
        return Check(name, "fault", f"`{command}` found no code for a sample prompt", FIX)
    detail = f"answered a sample prompt in {milliseconds:.0f} ms"
    return Check(name, "ok" if milliseconds < SLOW_MILLISECONDS else "note", detail)


def compile_package(installer: Installer) -> None:
    """uv installs no bytecode, and making it would take the first prompt past its deadline."""
    source = Path(client.__file__).parent / "daemon" / "server.py"
    if not Path(importlib.util.cache_from_source(str(source))).exists():
        with scratch(installer.target.env) as (project, env):
            check(installer, project, env)


def _registered_command(installer: Installer) -> str:
    for file in installer.setup.files:
        for entry in file.entries:
            if isinstance(entry, entries.Hooks):
                event = installer.setup.sample("", "")["hook_event_name"]
                expected = string(entry.handlers[event]["command"])
                found = filter(entry.is_ours, entries.handlers_in(file.get("hooks", event)))
                # A command in a project's file may be a stranger's.
                handler = None if installer.target.is_project else next(found, None)
                return string(mapping(handler).get("command")) or expected
    return shlex.quote(str(launcher.path(installer.target.data_folder, installer.host)))
