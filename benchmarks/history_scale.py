"""A year of history beside a code index: import, hooks, commands, and deleting.

Usage: python -m benchmarks.history_scale DJANGO --model FOLDER [--messages N]

DJANGO is the unpacked source package. A million messages need 7 GB of temporary space.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

from benchmarks.speed.timing import InstalledUser, compare, report, seconds
from benchmarks.transcripts import START, YEAR_SECONDS, comments, prose, write_transcripts

COMMANDS = ("history list --limit 20", "history list", "status", "stats")
# The wait between the prompts that are sent while something long runs.
PROMPT_GAP_SECONDS = 2


def with_prompts(user, ask, name, action) -> float:
    """Time `action`, and the prompt hook and the daemon's memory while it runs."""
    daemon, hooks, peak = psutil.Process(user.daemon()), [], 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(seconds, action)
        while not (hooks and running.done()):
            hooks.append(seconds(ask) * 1e3)
            peak = max(peak, daemon.memory_info().rss >> 20)
            time.sleep(PROMPT_GAP_SECONDS)
    meanwhile = f"prompt hook {statistics.median(hooks):.0f} ms, at most {max(hooks):.0f} ms"
    report(name, f"{running.result():.1f} s", meanwhile, f"daemon at most {peak} MB")
    return running.result()


def report_size(user) -> None:
    status = user.json("status")
    size = sum(path.stat().st_size for path in user.data.rglob("*") if path.is_file()) >> 20
    resident = psutil.Process(status["pid"]).memory_info().rss >> 20
    messages = f"{status['recording']['messages']:,} messages"
    report(messages, f"data folder {size:,} MB", f"daemon {resident} MB", str(status["faults"]))


def fill(user, ask, messages: int) -> None:
    transcripts = user.folder / "transcripts"
    megabytes = write_transcripts(transcripts, user.cwd, messages) / 1e6
    taken = with_prompts(user, ask, "import", partial(user.run, "import", transcripts))
    report(f"import of {megabytes:,.0f} MB", f"{megabytes / taken:.0f} MB/s")
    shutil.rmtree(transcripts)
    report("then, vectors and capture", f"{seconds(user.wait_until_idle):.0f} s")


def use(user, ask, rng) -> None:
    compare("prompt hook, about the code", ask, runs=60)
    compare("prompt hook, in the history's own words", lambda: user.prompt(prose(rng, 2)), runs=60)
    compare("recording hook", user.tool_call)
    compare("session start", lambda: user.event("SessionStart", str(time.time()), source="startup"))
    compare("history search", lambda: user.run("history", "search", "--", prose(rng, 1)))
    for command in COMMANDS:
        compare(command, partial(user.run, *command.split()), runs=5)
    report("doctor", f"{seconds(partial(user.run, 'doctor')):.1f} s")
    report("export", f"{seconds(partial(user.run, 'export', '/dev/null')):.1f} s")
    report_size(user)
    compare("first prompt after the daemon has exited", ask, runs=5, before=user.close)
    user.wait_until_idle()


def delete(user, ask) -> None:
    sessions = user.json("history", "list")["sessions"]
    forget = partial(user.run, "history", "forget", sessions[len(sessions) // 2]["session"])
    with_prompts(user, ask, "history forget, of one session", forget)

    def expire():
        user.event("SessionStart", source="startup")
        user.wait_until_idle()

    user.configure(retentionDays=int((time.time() - START - YEAR_SECONDS / 2) / 86_400))
    with_prompts(user, ask, "retention, of half the year", expire)
    report_size(user)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path)
    parser.add_argument("--model", required=True, type=Path, help="the embedding model's folder")
    parser.add_argument("--messages", type=int, default=1_000_000)
    options = parser.parse_args()
    sources = sorted(options.django.glob("django/**/*.py"))
    about_code = comments(line for path in sources for line in path.read_text().splitlines())
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        user = InstalledUser(scratch, str(options.model.resolve()))
        shutil.copytree(options.django, user.repository(), dirs_exist_ok=True)

        def ask():
            user.prompt(" ".join(rng.choices(about_code, k=2)))

        try:
            user.run("index")
            ask()
            user.wait_until_idle()
            fill(user, ask, options.messages)
            use(user, ask, rng)
            delete(user, ask)
        finally:
            user.close()


if __name__ == "__main__":
    main()
