"""The repositories that the sets are about."""

import subprocess
from pathlib import Path


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


class Repositories:
    """A folder of bare clones at OWNER+NAME/repo. One that is missing is cloned from GitHub."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._readers: dict[str, subprocess.Popen[bytes]] = {}

    def path(self, repository: str) -> Path:
        path = self._folder / repository.replace("/", "+") / "repo"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            git(self._folder, "clone", "--bare", f"https://github.com/{repository}", str(path))
        return path

    def read(self, repository: str, name: str) -> bytes:
        """An object's content; empty if the clone lacks it."""
        if repository not in self._readers:
            command = ["git", "-C", str(self.path(repository)), "cat-file", "--batch"]
            pipe = subprocess.PIPE
            self._readers[repository] = subprocess.Popen(command, stdin=pipe, stdout=pipe)
        reader = self._readers[repository]
        reader.stdin.write(f"{name}\n".encode())
        reader.stdin.flush()
        size = reader.stdout.readline().split()[-1]
        return reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""

    def check_out(self, repository: str, revision: str, parent: Path) -> Path:
        """One work tree for each repository, moved from revision to revision."""
        tree = parent / repository.partition("/")[2]
        if not tree.exists():
            git(parent, "clone", "-q", "--shared", "-n", str(self.path(repository)), str(tree))
        git(tree, "checkout", "-q", "--force", "--detach", revision)
        return tree
