"""The tools under test, reached as a user reaches them: by their commands, and by the hook."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from support.user import User

from benchmarks.ranking.sets import Target

SEMBLE_QUERY_CHARS = 600  # what semble-hooks sends
_ENTRY = re.compile(r"^(?:###|-) (.+?):\d+-\d+", re.MULTILINE)
_FENCE = re.compile(r"^(`{3,})\w*\n.*?\n\1$", re.MULTILINE | re.DOTALL)


class Foreword:
    """With default settings, but for the model's folder and a deadline that no load can miss."""

    def __init__(self, folder: Path, model: Path | None) -> None:
        self._user = User(folder)
        self._user.configure(embedding={"model": str(model)} if model else {"enabled": False})

    def search(self, query: str, top_k: int = 10) -> list[Target]:
        found = self._user.json("search", "--top-k", top_k, "--", query, self._user.cwd)
        return _targets(found["results"])

    def index(self, folder: Path) -> None:
        self._user.cwd = folder
        self._user.run("index", folder, timeout=600)
        self._settle()

    def prompt(self, text: str, session: str) -> list[str]:
        """The files that the reply names, in order."""
        context = self._user.prompt(text, session)
        block = context.partition("<relevant-code>")[2].partition("</relevant-code>")[0]
        return list(dict.fromkeys(_ENTRY.findall(_FENCE.sub("", block))))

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

    def prompt(self, text: str, session: str) -> list[str]:
        results = _targets(self._ask(text[:SEMBLE_QUERY_CHARS], 5))
        return list(dict.fromkeys(target.path for target in results))

    def close(self) -> None:
        """It leaves nothing running."""

    def _ask(self, query: str, top_k: int) -> list[dict]:
        command = [self._program, "search", "-k", str(top_k), "--", query, self._folder]
        output = subprocess.run(command, env=self._env, capture_output=True, check=True).stdout
        return json.loads(output).get("results", [])


def _targets(results: list[dict]) -> list[Target]:
    return [Target(r["file_path"], (r["start_line"], r["end_line"])) for r in results]
