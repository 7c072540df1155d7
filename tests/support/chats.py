"""Past conversations for a test to search."""

import json
import time

from benchmarks.transcripts import record

MARCH_1 = 1_772_366_400  # noon UTC, 2026


def write_chat(user, session, *texts, start=MARCH_1):
    """A transcript in which the user and the agent take turns."""
    path = user.folder / "chats" / f"{session}.jsonl"
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        for step, text in enumerate(texts):
            role = "assistant" if step % 2 else "user"
            content = [{"type": "text", "text": text}]
            print(json.dumps(record(session, user.cwd, start + step, role, content)), file=file)
    return path


def import_chat(user, session, *texts, start=MARCH_1):
    user.run("import", write_chat(user, session, *texts, start=start))


def filler(count=400):
    """Enough to reach the disk: a smaller index stays in memory."""
    return [f"Step {number} of the routine went through." for number in range(count)]


def days_ago(days):
    return time.time() - days * 86_400


def search(user, query, *options):
    return user.json("history", "search", *options, "--", query)["results"]


def texts(user, query, *options):
    return [result["text"] for result in search(user, query, *options)]
