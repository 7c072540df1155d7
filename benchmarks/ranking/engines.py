"""The tools under test, reached as a user reaches them: by their commands, and by the hook."""

import json
import os
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from support.user import User

from benchmarks.ranking.sets import Target, Turn

SEMBLE_QUERY_CHARS = 600  # what semble-hooks sends
MIN_SHOWN_LINES = 3
_ENTRY = re.compile(r"^(###|-) (.+?):(\d+)-(\d+)", re.MULTILINE)
_FENCE = re.compile(r"^(`{3,})\w*\n.*?\n\1$", re.MULTILINE | re.DOTALL)


class Injection(NamedTuple):
    named: list[str]
    shown: list[Target]
    characters: int


class Foreword:
    """With default settings, but for the model's folder and a deadline that no load can miss."""

    def __init__(self, folder: Path, model: Path | None) -> None:
        self._user = User(folder)
        self._user.configure(embedding={"model": str(model)} if model else {"enabled": False})
        self._calls = 0

    def search(self, query: str, top_k: int = 10) -> list[Target]:
        found = self._user.json("search", "--top-k", top_k, "--", query, self._user.cwd)
        return _targets(found["results"])

    def index(self, folder: Path) -> None:
        self._user.cwd = folder
        self._user.run("index", folder, timeout=600)
        self._settle()

    def prompt(self, text: str, session: str) -> Injection:
        context = self._user.prompt(text, session)
        block = context.partition("<relevant-code>")[2].partition("</relevant-code>")[0]
        entries = _ENTRY.findall(_FENCE.sub("", block))
        shown = [
            Target(path, (int(first), int(last)))
            for mark, path, first, last in entries
            if mark == "###" and int(last) - int(first) + 1 >= MIN_SHOWN_LINES
        ]
        return Injection(list(dict.fromkeys(entry[1] for entry in entries)), shown, len(context))

    def replay(self, turn: Turn, session: str) -> None:
        """What the agent did after the prompt."""
        for use in turn.uses:
            self._calls += 1
            span = {"offset": use.offset, "limit": use.limit}
            arguments = {"file_path": str(self._user.cwd / use.path)} | {
                k: v for k, v in span.items() if v
            }
            call = {"tool_name": use.tool, "tool_input": arguments, "tool_use_id": str(self._calls)}
            self._user.event("PostToolUse", session, tool_response={}, **call)
        if turn.compacted:
            self._user.event("SessionStart", session, source="compact")
        self._user.event("Stop", session, last_assistant_message=turn.answer)

    def close(self) -> None:
        self._user.close()

    def _settle(self) -> None:
        while self._user.json("status")["pending"]:
            time.sleep(0.5)


class Semble:
    """As semble-hooks uses it: the five best chunks for the start of every prompt."""

    def __init__(self, folder: Path, program: Path) -> None:
        self._program = program
        self._env = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}

    def index(self, folder: Path) -> None:
        self._folder = folder

    def search(self, query: str, top_k: int = 10) -> list[Target]:
        return _targets(self._ask(query, top_k))

    def prompt(self, text: str, session: str) -> Injection:
        results = self._ask(text[:SEMBLE_QUERY_CHARS], 5)
        shown = _targets(results)
        size = sum(len(result["content"]) + len(result["file_path"]) for result in results)
        return Injection(list(dict.fromkeys(target.path for target in shown)), shown, size)

    def replay(self, turn: Turn, session: str) -> None:
        """It keeps nothing of a session."""

    def close(self) -> None:
        """It leaves nothing running."""

    def _ask(self, query: str, top_k: int) -> list[dict]:
        command = [self._program, "search", "-k", str(top_k), "--", query, self._folder]
        output = subprocess.run(command, env=self._env, capture_output=True, check=True).stdout
        return json.loads(output).get("results", [])


def _targets(results: list[dict]) -> list[Target]:
    return [Target(r["file_path"], (r["start_line"], r["end_line"])) for r in results]
