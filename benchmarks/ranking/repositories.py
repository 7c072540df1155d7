"""The repositories that the sets are about."""

import subprocess
from pathlib import Path


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


class Repositories:
    """A folder of bare clones named OWNER+NAME. One that is missing is cloned from GitHub."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def path(self, repository: str) -> Path:
        path = self._folder / repository.replace("/", "+")
        if not path.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            git(self._folder, "clone", "--bare", f"https://github.com/{repository}", str(path))
        return path

    def check_out(self, repository: str, revision: str, parent: Path) -> Path:
        """One work tree for each repository, moved from revision to revision."""
        tree = parent / repository.partition("/")[2]
        if not tree.exists():
            git(parent, "clone", "-q", "--shared", "-n", str(self.path(repository)), str(tree))
        git(tree, "checkout", "-q", "--force", "--detach", revision)
        return tree
