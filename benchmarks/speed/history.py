"""Fill the store with a large history and many memories."""

import json
import random
import uuid

from benchmarks.speed.timing import report, seconds
from benchmarks.transcripts import START, prose, write_transcripts


def fill(user, messages: int, memories: int) -> None:
    transcripts = user.folder / "transcripts"
    if transcripts.exists():
        return
    megabytes = write_transcripts(transcripts, user.cwd, messages) / 1e6
    taken = seconds(lambda: user.run("import", transcripts))
    report(f"import of {messages:,} messages", f"{taken:.1f} s", f"{megabytes / taken:.0f} MB/s")
    export = user.folder / "memories.jsonl"
    export.write_text("".join(json.dumps(line) + "\n" for line in _export(user, memories)))
    report(
        f"import of {memories:,} memories", f"{seconds(lambda: user.run('import', export)):.1f} s"
    )
    report("then, their vectors and capture", f"{seconds(user.wait_until_idle):.0f} s")


def _export(user, memories: int):
    rng = random.Random(2)
    yield {"type": "foreword-export", "version": 1}
    yield {"type": "project", "key": str(user.cwd), "name": user.cwd.name}
    for number in range(memories):
        record = {"type": "memory", "uuid": str(uuid.UUID(int=rng.getrandbits(128), version=4))}
        record |= dict.fromkeys(("created_at", "said_at", "updated_at"), START + number)
        record |= {"text": prose(rng, 2), "origin": "user"}
        yield {"type": "memory", "project": str(user.cwd), "record": record}
