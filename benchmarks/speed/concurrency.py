"""Sixteen sessions at once over forty repositories, while an import runs."""

import itertools
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.speed.timing import report, seconds
from benchmarks.transcripts import write_transcripts

REPOSITORIES = 40
SESSIONS = 16
TURNS = 25
THINKING_SECONDS = 0.5


def measure(user, prompts) -> None:
    django = user.cwd
    packages = sorted(
        path for path in django.glob("django/*/*") if len(list(path.glob("*.py"))) > 3
    )
    folders = []
    for number, package in zip(range(REPOSITORIES), itertools.cycle(packages)):
        folders.append(user.repository(name=f"concurrent-{time.time_ns()}-{number}"))
        shutil.copytree(package, user.cwd / package.name)
    user.cwd = django
    transcripts = user.folder / "concurrent-transcripts"
    write_transcripts(transcripts, folders[0], 50_000, seed=int(time.time()))
    texts = list(itertools.islice(prompts, SESSIONS * TURNS))

    def session(number):
        times = []
        for turn in range(TURNS):
            folder = folders[(number + SESSIONS * (turn // 10)) % REPOSITORIES]
            options = {"session": f"{folder.name}-{number}", "cwd": str(folder)}
            text = texts[number * TURNS + turn]
            times.append(seconds(lambda t=text, o=options: user.prompt(t, **o)))
            time.sleep(THINKING_SECONDS)
        return times

    with ThreadPoolExecutor(SESSIONS + 1) as pool:
        importing = pool.submit(user.run, "import", transcripts)
        times = sorted(itertools.chain.from_iterable(pool.map(session, range(SESSIONS))))
        importing.result()
    median, p95, slowest = (times[int((len(times) - 1) * share)] * 1e3 for share in (0.5, 0.95, 1))
    report(
        "prompt hook among many sessions",
        f"{median:.0f} ms",
        f"p95 {p95:.0f} ms",
        f"max {slowest:.0f} ms",
    )
    report("answers that came too late", str(user.log().count("too late")))
    resident = psutil.Process(user.daemon()).memory_info().rss
    report("daemon's resident memory after it", f"{resident / 2**20:.0f} MB")
