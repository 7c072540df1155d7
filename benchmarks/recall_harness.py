"""What the benchmarks of memory share: a scratch user, chats to import, and the real sessions."""

import csv
import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.user import User, wait_for

from benchmarks.transcripts import record
from foreword import hosts
from foreword.core.events import Kind

FIRST_CHAT_TIME = 1_767_268_800
BRANCH = "entire/checkpoints/v1"


@contextmanager
def scratch_user(folder: str, model: str | None) -> Iterator[User]:
    user = User(folder)
    if model:
        user.configure(embedding={"model": str(Path(model).resolve())})
    user.repository()
    try:
        yield user
    finally:
        user.close()


def settle(user: User) -> None:
    wait_for(lambda: not user.json("status")["pending"], 1800)


def import_chats(user: User, chats: list[list[tuple[str, str]]]) -> None:
    """Oldest first, an hour apart."""
    folder = user.folder / "chats"
    folder.mkdir()
    for number, chat in enumerate(chats):
        with (folder / f"chat-{number}.jsonl").open("w") as file:
            for step, (role, text) in enumerate(chat):
                time = FIRST_CHAT_TIME + 3600 * number + step
                content = [{"type": "text", "text": text}]
                print(
                    json.dumps(record(f"chat-{number}", user.cwd, time, role, content)), file=file
                )
    user.run("import", folder)
    settle(user)


def memories_for(user: User, prompt: str, session: str) -> str:
    """What the first prompt of a session adds to its start."""
    user.event("SessionStart", session, source="startup")
    _, tag, rest = user.prompt(prompt, session).partition("<relevant-memories>")
    return tag + rest


def real_transcripts(user: User, data: Path, repository: Path) -> Path:
    """A folder with the transcripts of the listed sessions."""
    folder = user.folder / "real"
    folder.mkdir()
    with (data / "real-sessions.tsv").open() as file:
        for number, row in enumerate(csv.DictReader(file, delimiter="\t")):
            show = ["git", "--git-dir", repository, "show", f"{BRANCH}:{row['transcript']}"]
            (folder / f"{number:03}.jsonl").write_bytes(subprocess.check_output(show))
    return folder


def real_prompts(user: User, data: Path, repository: Path) -> list[str]:
    host = hosts.get("claude-code")
    paths = sorted(real_transcripts(user, data, repository).iterdir())
    events = (event for path in paths for batch in host.read(path, "") for event in batch.events)
    return [event.text for event in events if event.kind is Kind.PROMPT]
