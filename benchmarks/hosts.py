"""How long each host's registered prompt hook takes, and how fast transcripts are read.

python -m benchmarks.hosts REPOSITORY [FOLDER_OF_TRANSCRIPTS]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from foreword import hosts
from foreword.install import launcher
from foreword.install.installer import Installer
from foreword.install.spec import Target

ROUNDS = 200
PROMPT = "Where are the settings loaded, and what happens when one is missing?"

# Prints the median time of each plugin's prompt handler, which includes its hook.
RELAYS = """
const [claw, code, prompt, rounds] = process.argv.slice(1), on = {}, directory = process.cwd();
(await import(claw)).default.register({ on: (name, handler) => (on[name] = handler) });
Object.assign(on, await (await import(code)).Foreword({ directory }));
const handlers = {
  openclaw: (id) => on.before_prompt_build({ prompt }, { sessionId: id, workspaceDir: directory }),
  opencode: (id) => on["chat.message"](
    { sessionID: id }, { message: { id }, parts: [{ id, type: "text", text: prompt }] }),
};
for (const [host, handler] of Object.entries(handlers)) {
  const times = [];
  while (times.length < rounds) {
    const started = performance.now();
    await handler(`s${times.length}`);
    times.push(performance.now() - started);
  }
  const median = times.sort((a, b) => a - b)[rounds >> 1];
  console.log(`${host} plugin    median ${median.toFixed(1).padStart(5)} ms`);
}
"""
PLUGINS = (".openclaw/extensions/foreword/index.js", ".config/opencode/plugins/foreword.js")


def commands(home: Path) -> dict[str, list[str]]:
    """As each host starts its hook."""
    return {
        "claude-code": ["sh", "-c", launcher.sourcing_command(home, "claude-code")],
        "codex": ["bash", "-c", launcher.command(home, "codex")],
        "gemini": ["bash", "-c", launcher.sourcing_command(home, "gemini")],
        "openclaw": [str(launcher.path(home, "openclaw"))],
        "opencode": [str(launcher.path(home, "opencode"))],
    }


def time_hooks(repository: Path, user_home: Path) -> None:
    home, env = user_home / ".foreword", {"HOME": str(user_home), "PATH": os.environ["PATH"]}
    home.mkdir(mode=0o700)
    (home / "config.json").write_text('{"embedding": {"enabled": false}}')

    def run(command: list[str], stdin: str = "") -> float:
        started = time.perf_counter()
        options = {"env": env, "cwd": repository, "capture_output": True, "text": True}
        subprocess.run(command, input=stdin, check=True, **options)
        return (time.perf_counter() - started) * 1000

    foreword = [sys.executable, "-m", "foreword"]
    runs = {"empty interpreter": ([sys.executable, "-I", "-S", "-c", "pass"], "")}
    for name, command in commands(home).items():
        sample = Installer(name, Target(env, home, repository)).setup.sample
        runs[name] = command, json.dumps(sample(PROMPT, str(repository)))
    times = defaultdict(list)
    try:
        run([*foreword, "install", "all"])
        run([*foreword, "index"])
        for _ in range(ROUNDS):  # in turns, so that any noise falls on all alike
            for name, arguments in runs.items():
                times[name].append(run(*arguments))
        for name, values in times.items():
            print(f"{name:<18} median {statistics.median(values):5.1f} ms", flush=True)
        if node := shutil.which("node"):
            modules = [shutil.copy(user_home / p, user_home / f"{p}.mjs") for p in PLUGINS]
            command = [node, "--input-type=module", "-e", RELAYS, *modules, PROMPT, str(ROUNDS)]
            subprocess.run(command, check=True, env=env, cwd=repository)
    finally:
        run([*foreword, "stop"])


def time_readers(folder: Path) -> None:
    for host in map(hosts.get, hosts.NAMES):
        paths = [path for path in folder.rglob("*") if path.is_file() and host.recognises(path)]
        started = time.process_time()
        megabytes = sum(batch.bytes_read for path in paths for batch in host.read(path)) / 1e6
        if paths:
            rate = megabytes / (time.process_time() - started)
            print(f"{host.name:<18} {megabytes:.0f} MB read at {rate:.0f} MB a second of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_hooks(Path(sys.argv[1]).resolve(), Path(scratch))
    for argument in sys.argv[2:]:
        time_readers(Path(argument))
