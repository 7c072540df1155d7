"""A user with a scratch HOME, who reaches Foreword only as a user can."""

import json
import os
import pty
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

from foreword import client
from foreword.daemon import link, lock
from support.processes import is_daemon_or_handoff, module_of, processes_of

BIN = Path(sys.executable).parent
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


def wait_for(condition, seconds=60):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class User:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.home = self.folder / "home"
        self.data = self.home / ".foreword"
        self.data.mkdir(parents=True, mode=0o700, exist_ok=True)
        self.cwd = self.home
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "HF_HUB_OFFLINE": "1",
            "COPILOT_OFFLINE": "true",  # here, since `doctor` starts it too
            "COPILOT_AUTO_UPDATE": "false",
            "GIT_CONFIG_NOSYSTEM": "1",
            **{name: os.environ[name] for name in CERTIFICATES if name in os.environ},
        }
        # No model unless a test asks for it, and a deadline that a busy machine cannot miss.
        self.settings = {}
        self.configure(timeout=25_000, idleSeconds=300, embedding={"enabled": False})

    def configure(self, **settings):
        """Change keys of config.json; None removes one."""
        self.settings = {k: v for k, v in (self.settings | settings).items() if v is not None}
        (self.data / "config.json").write_text(json.dumps(self.settings))

    def repository(self, files=None, name="project", remote=None):
        """Make a git repository of these files, and work in it."""
        self.cwd = self.folder / name
        self.cwd.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        if remote:
            self.git("remote", "add", "origin", remote)
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Start")
        return self.cwd

    def write(self, files):
        for name, content in files.items():
            path = self.cwd / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return self.execute(["git", *identity, "-c", "gc.auto=0", *arguments]).stdout

    def execute(self, command, *, cwd=None, env=None, stdin="", check=True, timeout=120):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.cwd,
            env=self.env | (env or {}),
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert not check or done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done

    def run(self, *arguments, **options):
        return self.execute([BIN / "foreword", *arguments], **options)

    def on_terminal(self, *arguments, env=None, columns=100):
        """All that a command writes to a terminal, escape sequences included."""
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (40, columns))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        env = self.env | {"TERM": "xterm"} | (env or {})
        with subprocess.Popen([BIN / "foreword", *arguments], cwd=self.cwd, env=env, **streams):
            os.close(terminal)
            written = b""
            with open(screen, "rb", buffering=0) as file, suppress(OSError):  # EIO is its end
                while piece := file.read(65536):
                    written += piece
        return written.decode().replace("\r\n", "\n")

    def json(self, *arguments, **options):
        """Run a command with `--json`, which goes before any `--`."""
        at = arguments.index("--") if "--" in arguments else len(arguments)
        return json.loads(self.run(*arguments[:at], "--json", *arguments[at:], **options).stdout)

    def hook_command(self, host="claude-code"):
        return [sys.executable, "-I", "-S", client.__file__, host]

    def hook(self, payload, host="claude-code", **options):
        """Run the hook process, and return its parsed reply or None."""
        stdin = payload if isinstance(payload, bytes) else json.dumps(payload)
        done = self.execute(self.hook_command(host), stdin=stdin, **options)
        assert done.stderr == ""
        return json.loads(done.stdout) if done.stdout else None

    def event(self, name, session="s1", env=None, **fields):
        """Send one Claude Code event, and return the context that it injects."""
        payload = {"hook_event_name": name, "session_id": session, "cwd": str(self.cwd), **fields}
        reply = self.hook(payload, env=env) or {}
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text, session="s1", **options):
        return self.event("UserPromptSubmit", session, prompt=text, **options)

    def settle(self):
        """Wait until no background work is left, and return the status."""
        wait_for(lambda: "foreword.daemon.handoff" not in map(module_of, processes_of(self)))
        return wait_for(lambda: (status := self.json("status"))["pending"] == 0 and status)

    def log(self):
        path = self.data / "logs" / "foreword.log"
        return path.read_text() if path.exists() else ""

    def daemon(self):
        return lock.holder(self.data)

    def stored_bytes(self):
        """Every byte in the data folder, to search for what must not be there."""
        return b"".join(path.read_bytes() for path in self.data.rglob("*") if path.is_file())

    def close(self):
        """Stop the daemon, and any other that a hand-off on its way may yet start."""

        def is_quiet():
            link.stop(self.data)
            return not any(is_daemon_or_handoff(process) for process in processes_of(self))

        wait_for(is_quiet)
