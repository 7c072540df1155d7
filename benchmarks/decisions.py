"""Recall of settled rules on sde-bench (Vectorize, MIT), through `import` and the prompt hook.

Usage: python -m benchmarks.decisions DATA_FOLDER [--model FOLDER] [--repository GIT_DIR]

With the repository of the real sessions, it also counts the unrelated prompts that get nothing.
Each is sent in a new session and recorded, as by default, so it can be recalled for later ones.
"""

import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path

from benchmarks.recall_harness import User, import_chats, memories_for, real_prompts, scratch_user

# A chat counts as quoted if this many of its words in a row are, and no other chat has them.
QUOTED_WORDS = 8


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def runs(texts: list[str]) -> set[tuple[str, ...]]:
    return {
        tuple(found[at : at + QUOTED_WORDS])
        for found in map(words, texts)
        for at in range(len(found) - QUOTED_WORDS + 1)
    }


def measure_rules(user: User, tasks: list[dict], verbose: bool) -> None:
    quoted, stale, carried, sizes = [], [], [], []
    for number, task in enumerate(tasks):
        block = memories_for(user, task["prompt"], f"task-{number}")
        *earlier, last = (runs([message["text"] for message in chat]) for chat in task["chats"])
        outdated = set().union(*earlier)
        quoted.append(bool(runs([block]) & (last - outdated)))
        stale.append(bool(runs([block]) & (outdated - last)))
        rule = set(words(task["rule"]))
        carried.append(len(rule & set(words(block))) / len(rule))
        sizes.append(len(block))
        if verbose:
            print(f"\n{number}: {quoted[-1]} {carried[-1]:.2f} {task['rule']}\n{block}")
    print(f"the last chat is quoted: {statistics.mean(quoted):.2f} of {len(tasks)} tasks")
    print(f"an amended chat is quoted: {sum(stale)} tasks")
    print(f"share of the rule's words: {statistics.mean(carried):.2f}")
    print(f"characters: {statistics.mean(sizes):.0f} on average")


def measure_silence(user: User, prompts: list[str], verbose: bool) -> None:
    silent = []
    for number, prompt in enumerate(prompts):
        block = memories_for(user, prompt, f"real-{number}")
        silent.append(not block)
        if verbose and block:
            print(f"\n{prompt[:100]!r}\n{block}", flush=True)
    print(f"unrelated prompts with no memory: {statistics.mean(silent):.3f} of {len(prompts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="the embedding model's folder; without it, words only")
    parser.add_argument("--repository", type=Path, help="a git directory of entireio/cli")
    parser.add_argument("--every", type=int, default=1, help="send only every Nth real prompt")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    data = json.loads((arguments.data / "decisions.json").read_text())
    chats = data["decoys"] + [chat for task in data["tasks"] for chat in task["chats"]]
    with tempfile.TemporaryDirectory() as scratch, scratch_user(scratch, arguments.model) as user:
        import_chats(user, [[(m["role"], m["text"]) for m in chat] for chat in chats])
        measure_rules(user, data["tasks"], arguments.verbose)
        if arguments.repository:
            prompts = real_prompts(user, arguments.data, arguments.repository)
            measure_silence(user, prompts[:: arguments.every], arguments.verbose)


if __name__ == "__main__":
    main()
