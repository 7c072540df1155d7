"""Recall at 10 on LoCoMo (Snap Research, CC BY-NC 4.0), through `import` and `history search`.

Usage: python -m benchmarks.locomo DATA_FOLDER [--model FOLDER] [--cli]

Each conversation is one project, and a message is "SPEAKER: text". Searches go straight to the
daemon's operation, which is what the command calls; `--cli` starts the command for each.
"""

import argparse
import json
import os
import statistics
import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from support.user import User, wait_for

from benchmarks.transcripts import record
from foreword.app import operations
from foreword.daemon import link

TOP_K = 10


def import_conversation(user: User, conversation: dict) -> dict[str, tuple[str, str]]:
    """Returns each turn's session and text, by the turn's id."""
    folder = user.repository(name=f"conversation-{conversation['name']}")
    transcripts = user.folder / f"transcripts-{conversation['name']}"
    transcripts.mkdir()
    first_speaker = conversation["sessions"][0]["turns"][0]["speaker"]
    turns = {}
    for session in conversation["sessions"]:
        name = f"{conversation['name']}-{session['id']}"
        start = datetime.strptime(session["date"], "%I:%M %p on %d %B, %Y").timestamp()
        with (transcripts / f"{name}.jsonl").open("w") as file:
            for step, turn in enumerate(session["turns"]):
                role = "user" if turn["speaker"] == first_speaker else "assistant"
                text = f"{turn['speaker']}: {turn['text']}".strip()
                content = [{"type": "text", "text": text}]
                print(json.dumps(record(name, folder, start + step, role, content)), file=file)
                turns[turn["id"]] = name, text
    user.run("import", transcripts)
    wait_for(lambda: not user.json("status")["pending"], 600)
    return turns


def search(user: User, query: str, through_cli: bool) -> list[dict]:
    if through_cli:
        return user.json("history", "search", "--top-k", TOP_K, "--", query)["results"]
    return link.Caller(user.cwd).call(operations.HISTORY_SEARCH, query, top_k=TOP_K)["results"]


def measure(user: User, data: Path, through_cli: bool) -> None:
    recalls = defaultdict(list)
    for line in (data / "locomo.jsonl").read_text().splitlines():
        conversation = json.loads(line)
        turns = import_conversation(user, conversation)
        for question in conversation["questions"]:
            results = search(user, question["text"], through_cli)
            found = {(result["session"], result["text"]) for result in results}
            recall = statistics.mean(turns.get(turn) in found for turn in question["evidence"])
            groups = (
                "all",
                f"category {question['category']}",
                f"conversation {conversation['name']}",
            )
            for group in groups:
                recalls[group].append(recall)
    print(user.json("status")["search"]["summary"])
    for group, values in sorted(recalls.items()):
        print(f"{group}: {statistics.mean(values):.3f} over {len(values)} questions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="the embedding model's folder; without it, words only")
    parser.add_argument("--cli", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        user = User(scratch)
        if arguments.model:
            user.configure(embedding={"model": str(Path(arguments.model).resolve())})
        os.environ.pop("FOREWORD_HOME", None)
        os.environ.update(user.env)
        try:
            measure(user, arguments.data, arguments.cli)
        finally:
            user.close()


if __name__ == "__main__":
    main()
