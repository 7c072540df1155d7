"""Time a first search beside Semble's: no daemon, no index, and code alone on both sides.

Usage: python -m benchmarks.speed.cold_index REPOSITORY... --semble PROGRAM --model FOLDER

CPU time is that of every process, up to the answer. Semble takes its model from SEMBLE_MODEL_NAME.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

import psutil

from benchmarks.speed.timing import InstalledUser, report, seconds

QUERY = "parse a header and report the error"


def semble_env() -> dict[str, str]:
    return {"SEMBLE_MODEL_NAME": os.environ.get("SEMBLE_MODEL_NAME", "")}


def cpu_seconds(user) -> float:
    """Of the commands that have ended, and of the daemon with its workers."""
    total = sum(os.times()[2:4])
    if pid := user.daemon():
        daemon = psutil.Process(pid)
        total += sum(sum(p.cpu_times()[:4]) for p in (daemon, *daemon.children(recursive=True)))
    return total


def first_search(user, program: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU. The grammars, which both use, are unpacked anew."""
    user.close()
    for cache in (user.data / "indexes", user.home / ".cache/semble"):
        shutil.rmtree(cache, ignore_errors=True)
    before = cpu_seconds(user)
    wall = seconds(lambda: user.execute([program, "search", QUERY, "."], env=semble_env()))
    return wall, cpu_seconds(user) - before


def compare(user, semble: str, runs: int) -> None:
    user.configure(includeTextFiles=False)
    rows = [(*first_search(user, semble), *first_search(user, "foreword")) for _ in range(runs)]
    their_wall, their_cpu, wall, cpu = map(statistics.median, zip(*rows, strict=True))
    report(
        user.cwd.name,
        f"{user.json('status')['code']['targets'][0]['files']:,}",
        *(f"{wall:.2f} s", f"{their_wall:.2f} s", f"{their_wall / wall:.1f}x"),
        *(f"{cpu:.2f} s", f"{their_cpu:.2f} s", f"{their_cpu / cpu:.1f}x"),
    )
    user.configure(includeTextFiles=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--semble", required=True, help="the Semble program")
    parser.add_argument("--model", required=True, type=Path, help="the embedding model's folder")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        user = InstalledUser(scratch, str(options.model.resolve()))
        try:
            report("Repository", "Files", "Foreword", "Semble", "Ratio", "CPU", "Semble's", "Ratio")
            for repository in options.repositories:
                user.cwd = repository.resolve()
                compare(user, options.semble, options.runs)
        finally:
            user.close()


if __name__ == "__main__":
    main()
