"""How many of a user's requests are still readable after a compaction, in real sessions.

Usage: python -m benchmarks.restore DATA_FOLDER GIT_FOLDER

GIT_FOLDER is a clone of entireio/cli, which publishes its team's transcripts. At each compaction
the hook gets the transcript up to that point, without the summary, and knows nothing else of the
session. A request has eight words or more. It is readable if its first eight words stand in the
host's summary, or its first thirty in the restored context.
"""

import argparse
import csv
import json
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from support.user import User

BRANCH = "entire/checkpoints/v1"
MACHINE_OPENINGS = ("<", "[Request interrupted", "Caveat:", "This session is being continued")


class Compaction(NamedTuple):
    earlier_lines: int
    requests: list[str]
    summary: str


def transcripts(data: Path, git_folder: Path) -> Iterator[tuple[str, bytes]]:
    with (data / "real-sessions.tsv").open() as listing:
        for row in csv.DictReader(listing, delimiter="\t"):
            command = ["git", "-C", git_folder, "show", f"{BRANCH}:{row['transcript']}"]
            yield row["session"], subprocess.run(command, capture_output=True, check=True).stdout


def compactions(lines: list[bytes]) -> Iterator[Compaction]:
    """Read without Foreword's own parser, so that a request it misses counts against it."""
    requests: list[str] = []
    boundary = 0
    for number, line in enumerate(lines):
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if record.get("subtype") == "compact_boundary":
            boundary = number
        if record.get("type") != "user" or record.get("isMeta") or record.get("isSidechain"):
            continue
        text = record["message"]["content"]
        if not isinstance(text, str):
            text = "\n".join(block["text"] for block in text if block["type"] == "text")
        if record.get("isCompactSummary"):
            yield Compaction(boundary or number, list(requests), text)
        elif len(text.split()) >= 8 and not text.lstrip().startswith(MACHINE_OPENINGS):
            # The host's words before an approved plan are not the user's. The plan must stay.
            requests.append(text.removeprefix("Implement the following plan:"))


def stands_in(request: str, count: int, text: str) -> bool:
    """The words must be found both as split at spaces and as split at punctuation."""
    return all(
        " ".join(split(request.lower())[:count]) in " ".join(split(text.lower()))
        for split in (str.split, re.compile(r"\w+").findall)
    )


def measure(user: User, data: Path, git_folder: Path) -> None:
    alone, together, sizes, counts = [], [], [], []
    for name, content in transcripts(data, git_folder):
        lines = content.splitlines(keepends=True) if b"isCompactSummary" in content else []
        path = user.folder / f"{name}.jsonl"
        for compaction in compactions(lines):
            path.write_bytes(b"".join(lines[: compaction.earlier_lines]))
            block = user.event("SessionStart", name, source="compact", transcript_path=str(path))
            sizes.append(len(block.encode()))
            if requests := compaction.requests:
                summarised = [stands_in(text, 8, compaction.summary) for text in requests]
                restored = [stands_in(text, 30, block) for text in requests]
                alone.append(statistics.mean(summarised))
                together.append(statistics.mean(map(max, summarised, restored)))
                counts.append(len(requests))
    print(f"{len(sizes)} compactions, {sum(counts)} requests before them")
    for label, shares in (("the summary alone", alone), ("with the restore", together)):
        pooled = statistics.fmean(shares, counts)
        print(f"{label}: {statistics.mean(shares):.3f} a compaction, {pooled:.3f} of all requests")
    print(f"bytes: {statistics.mean(sizes):.0f} on average, {max(sizes)} at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("git_folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        user = User(folder)
        user.repository()
        try:
            measure(user, arguments.data, arguments.git_folder)
        finally:
            user.close()


if __name__ == "__main__":
    main()
