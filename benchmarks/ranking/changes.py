"""Questions from a repository's own commits: the message asks, and the changed lines answer."""

import re

from benchmarks.ranking.repositories import Repositories, git
from benchmarks.ranking.sets import Query, Subject, Target
from foreword.code.analysis.languages import is_test, kind_of

MIN_WORDS = 6
MAX_HUNKS = 3
MIN_FILE_LINES = 200  # in a shorter one, any lines would do
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))?", re.MULTILINE)


def from_commits(
    repositories: Repositories, repository: str, revision: str, count: int
) -> list[Subject]:
    """The latest small changes to one source file, each asked of the code as it was before."""
    clone, subjects = repositories.path(repository), []
    log = git(clone, "log", "--no-merges", "--format=%x01%H %s", "--name-status", "-2000", revision)
    for entry in log.decode(errors="replace").split("\x01")[1:]:
        heading, *changes = filter(None, entry.splitlines())
        commit, _, message = heading.partition(" ")
        sources = [c for c in changes if kind_of(c[2:]) == "code" and not is_test(c[2:])]
        if len(sources) != 1 or sources[0][0] != "M" or len(message.split()) < MIN_WORDS:
            continue
        path = sources[0][2:]
        hunks = _HUNK.findall(
            git(clone, "show", "-U0", commit, "--", path).decode(errors="replace")
        )
        is_long = git(clone, "show", f"{commit}^:{path}").count(b"\n") >= MIN_FILE_LINES
        if is_long and 0 < len(hunks) <= MAX_HUNKS:
            spans = [(int(first), int(first) + max(int(size or 1), 1) - 1) for first, size in hunks]
            query = Query(message, [Target(path, span) for span in spans])
            subjects.append(Subject(repository, f"{commit}^", ".", [query]))
            if len(subjects) == count:
                break
    return subjects
