"""A sample of the memories that are captured from the real sessions, to be labelled.

Usage: python -m benchmarks.capture DATA_FOLDER GIT_DIR [--seed N]

GIT_DIR is a git directory of entireio/cli. The sample is its authors' text: do not commit it.
"""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.recall_harness import real_transcripts, scratch_user, settle

SAMPLE = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, scratch_user(scratch, None) as user:
        transcripts = real_transcripts(user, arguments.data, arguments.repository)
        user.run("import", transcripts, timeout=1800)
        settle(user)
        found = user.json("memory", "list", "--all", "--all-projects")["results"]
    print(f"{len(found)} memories")
    for memory in random.Random(arguments.seed).sample(found, min(SAMPLE, len(found))):
        print(f"- [{memory['state']}] {memory['text']}")


if __name__ == "__main__":
    main()
