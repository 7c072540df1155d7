"""Code recall, from nothing, beside Semble."""

import itertools
import statistics
import time

import psutil

from benchmarks.speed import cold_index
from benchmarks.speed.hooks import REST_SECONDS
from benchmarks.speed.timing import compare, report, seconds

COLD_RUNS = 3
IDLE_SECONDS = 20


def measure(user, prompts, semble) -> None:
    if semble:
        cold_index.compare(user, semble, COLD_RUNS)
        env = cold_index.semble_env()
        ask = lambda: user.execute([semble, "search", next(prompts), "."], env=env)  # noqa: E731
        ask()  # its index was removed for the last cold run
        compare("Semble, one search", ask, runs=5)
    ours = statistics.median(cold_index.first_search(user, "foreword")[0] for _ in range(COLD_RUNS))
    report("nothing to first answer, with prose and configuration", f"{ours:.1f} s")
    report("then, vectors for search by meaning", f"{seconds(user.wait_until_idle):.0f} s")

    numbers, missed = itertools.count(), []

    def edit():
        name = f"zebra_crossing_{next(numbers)}"
        with open(user.cwd / "django/utils/text.py", "a") as file:
            file.write(f"\n\ndef {name}(text):\n    text = text.strip()\n    return text\n")
        missed.append(name)
        time.sleep(0.17)

    def ask_for_edit():
        if f"def {missed[-1]}(" in user.prompt(f"fix {missed[-1]}", session=missed[-1]):
            missed.pop()

    compare("prompt hook, 200 ms after an edit", ask_for_edit, runs=20, before=edit)
    report("edits that the prompt missed", str(len(missed)))
    user.wait_until_idle()
    time.sleep(REST_SECONDS)  # open indexes are closed meanwhile
    daemon = psutil.Process(user.daemon())
    before = sum(daemon.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    used = sum(daemon.cpu_times()[:2]) - before
    report(f"CPU of an idle daemon in {IDLE_SECONDS} s", f"{used * 1e3:.0f} ms")
