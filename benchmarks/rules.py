"""Whether the rules that real users stated are captured, and reach a later session.

Usage: python -m benchmarks.rules DATA_FOLDER --repositories FOLDER [--only OWNER/NAME]

It runs the scorer that comes with the data, `rules.py`, against this checkout's program.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from support.user import BIN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repositories", required=True, help="holds OWNER+NAME/repo")
    parser.add_argument("--foreword", default=BIN / "foreword", help="the program to measure")
    parser.add_argument("--only", help="one repository")
    parser.add_argument("--learn", metavar="CONFIG", help="settings under which to run `learn`")
    arguments = vars(parser.parse_args())
    data = arguments.pop("data")
    files = [data / name for name in ("rules.py", "team-sessions.tsv", "rules.jsonl")]
    options = [f"--{name}={value}" for name, value in arguments.items() if value]
    sys.exit(subprocess.call([sys.executable, *files, *options]))


if __name__ == "__main__":
    main()
