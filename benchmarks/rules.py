"""Recall of short rules, written by a model for this benchmark and also used to set the gate.

Usage: python -m benchmarks.rules [--model FOLDER]

Each rule is said in a session of its own. Every other rule's prompts count as unrelated to it.
"""

import argparse
import csv
import statistics
import tempfile
from pathlib import Path

from benchmarks.recall_harness import import_chats, memories_for, scratch_user


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="the embedding model's folder; without it, words only")
    arguments = parser.parse_args()
    with Path(__file__).with_suffix(".tsv").open() as file:
        titles, *rows = csv.reader(file, delimiter="\t")
    rules = [row[0] for row in rows]
    with tempfile.TemporaryDirectory() as scratch, scratch_user(scratch, arguments.model) as user:
        import_chats(user, [[("user", rule), ("assistant", "Noted.")] for rule in rules])
        print(f"captured: {len(user.json('memory', 'list')['results'])} of {len(rules)}")
        user.configure(recording=False)
        for column in (1, 2):
            blocks = [
                memories_for(user, row[column], f"{column}-{n}") for n, row in enumerate(rows)
            ]
            found = [rule in block for rule, block in zip(rules, blocks, strict=True)]
            others = sum(rule in block for rule in rules for block in blocks) - sum(found)
            print(f"{titles[column]}: {statistics.mean(found):.2f} recalled, with {others} others")


if __name__ == "__main__":
    main()
