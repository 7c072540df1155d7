"""Claude Code transcripts that are made up from a seed.

Their prose is the comments of Python's standard library and their tool output its code, so words
are as skewed, and messages as uneven, as real ones.
"""

import json
import random
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
YEAR_SECONDS = 365 * 86_400
SESSION_MESSAGES = 200


@cache
def material() -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Lines of prose, and files as their names and lines."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    files = [(path.name, path.read_text(errors="replace").splitlines()) for path in paths]
    return comments(line for _, lines in files for line in lines), files


def comments(lines: Iterable[str]) -> list[str]:
    texts = (line.strip("# ") for line in lines if "  # " in line[:20])
    return [text for text in texts if len(text.split()) > 6]


def prose(rng: random.Random, lines: int) -> str:
    return " ".join(rng.choices(material()[0], k=lines))


def record(session: str, folder: Path, when: float, role: str, content: object) -> dict:
    """One line of a Claude Code transcript."""
    return {
        "isSidechain": False,
        "userType": "external",
        "cwd": str(folder),
        "sessionId": session,
        "version": "2.1.0",
        "gitBranch": "main",
        "type": role,
        "message": {"role": role, "content": content},
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{session} {when} {role}")),
        "timestamp": datetime.fromtimestamp(when, UTC).isoformat(timespec="milliseconds"),
    }


def session_records(rng: random.Random, folder: Path, start: float, count: int) -> Iterator[dict]:
    """Records that make `count` messages: a tenth prompts, a quarter answers, the rest tools."""
    session = str(uuid.UUID(int=rng.getrandbits(128), version=4))
    for step in range(count):
        when, draw = start + 10 * step, rng.random() if step else 0
        if draw < 0.1:
            yield record(session, folder, when, "user", prose(rng, rng.randint(1, 4)))
        elif draw < 0.35:
            text = prose(rng, 1 + int(rng.expovariate(1 / 5)))
            yield record(session, folder, when, "assistant", [{"type": "text", "text": text}])
        else:
            name, lines = rng.choice(material()[1])
            first = rng.randrange(len(lines) or 1)
            output = "\n".join(lines[first : first + 1 + int(rng.expovariate(1 / 40))])
            tool, arguments = rng.choice(
                [("Read", {"file_path": f"{folder}/{name}"}), ("Bash", {"command": f"cat {name}"})]
            )
            call_id = f"toolu_{rng.getrandbits(96):024x}"
            call = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
            result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
            yield record(session, folder, when, "assistant", [call])
            yield record(session, folder, when + 1, "user", [result]) | {"toolUseResult": output}


def write_transcripts(target: Path, folder: Path, messages: int, seed: int = 0) -> int:
    """A year of sessions that ran in `folder`. Returns their size in bytes."""
    rng = random.Random(seed)
    target.mkdir(parents=True, exist_ok=True)
    size = 0
    for done in range(0, messages, SESSION_MESSAGES):
        start = START + YEAR_SECONDS * done / messages
        records = list(session_records(rng, folder, start, min(SESSION_MESSAGES, messages - done)))
        text = "".join(json.dumps(one) + "\n" for one in records)
        size += (target / f"{records[0]['sessionId']}.jsonl").write_text(text)
    return size
