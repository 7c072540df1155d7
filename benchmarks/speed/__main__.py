"""Time every hook, command and tool, on Django with no history and then with a large one.

Usage: python -m benchmarks.speed DJANGO --model FOLDER [--semble PROGRAM] [--only GROUP...]

DJANGO is the unpacked source package. The prompts are the items of its release notes.
"""

import argparse
import itertools
import random
import re
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed import code, commands, concurrency, history, hooks
from benchmarks.speed.timing import InstalledUser, report

GROUPS = ("code", "hooks", "commands", "history", "concurrency")


def release_notes(django: Path) -> list[str]:
    notes = "\n".join(p.read_text() for p in sorted(django.glob("docs/releases/[45].*.txt")))
    items = re.findall(r"^\* ((?:.+\n)+)", notes, re.MULTILINE)
    prompts = [" ".join(re.sub(r":\w+:|``?", "", item).split()) for item in items]
    random.Random(0).shuffle(prompts)
    return prompts


def measure_store(user, prompts, groups) -> None:
    if "hooks" in groups:
        hooks.measure(user, prompts)
    if "commands" in groups:
        commands.measure(user, prompts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path)
    parser.add_argument("--model", required=True, type=Path, help="the embedding model's folder")
    parser.add_argument("--semble", help="the Semble program, to time beside Foreword")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it for a rerun")
    options = parser.parse_args()
    prompts = itertools.cycle(release_notes(options.django))
    with tempfile.TemporaryDirectory() as scratch:
        user = InstalledUser(options.keep or scratch, str(options.model.resolve()))
        user.cwd = user.folder / "django"
        if not user.cwd.exists():
            shutil.copytree(options.django, user.cwd, ignore=shutil.ignore_patterns(".git"))
            for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Django"]):
                user.git(*arguments)
        try:
            report("Case", "Median", "Ratio", "p95")
            if "code" in options.only:
                code.measure(user, prompts, options.semble)
            measure_store(user, prompts, options.only)
            if "history" in options.only:
                history.fill(user, options.messages, options.memories)
                measure_store(user, prompts, options.only)
            if "concurrency" in options.only:
                concurrency.measure(user, prompts)
        finally:
            user.close()


main()
