"""How fast redaction is on a folder of text files, and what it removes there.

Usage: python -m benchmarks.redaction FOLDER [--show]

Run it on a folder that holds no secrets, and every changed line is a false positive.
"""

import argparse
import time
from pathlib import Path

from foreword.text.redaction import MARK, redact

PROMPT = "Why does the login view return 403 after I changed the session middleware?"
REPEATS = 2000


def cpu_seconds(texts: list[str]) -> float:
    started = time.thread_time()
    for text in texts:
        redact(text)
    return time.thread_time() - started


def read_texts(folder: Path) -> dict[Path, str]:
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    texts = {path: path.read_text(errors="replace") for path in files}
    return {path: text for path, text in texts.items() if "\0" not in text}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each changed line as it was")
    arguments = parser.parse_args()

    print(f"first use: {cpu_seconds([PROMPT]) * 1e3:.1f} ms")
    print(f"a short prompt: {cpu_seconds([PROMPT] * REPEATS) / REPEATS * 1e6:.1f} µs")
    texts = read_texts(arguments.folder)
    megabytes = sum(len(text.encode()) for text in texts.values()) / 1e6
    print(f"{megabytes:.0f} MB at {megabytes / cpu_seconds(list(texts.values())):.0f} MB/s")

    lines = changed = 0
    for path, text in texts.items():
        lines += text.count("\n")
        if MARK in (cleaned := redact(text)):
            kept = set(cleaned.splitlines())
            lost = [line for line in text.splitlines() if line not in kept]
            changed += len(lost)
            for line in lost if arguments.show else ():
                print(f"{path.relative_to(arguments.folder)}: {line.strip()[:160]}")
    print(f"changed: {changed} of {lines} lines")


if __name__ == "__main__":
    main()
