"""What the agent is told about Beads at a start, after a compaction and for a summary."""

import re
import shlex
import shutil
import sysconfig
import time
from collections.abc import Callable
from typing import NamedTuple

from foreword.beads import discovery
from foreword.beads.cache import IssueCache, OpenIssues
from foreword.beads.issues import Issue
from foreword.core.request import Request
from foreword.text.cutting import byte_size, cut
from foreword.text.frames import defuse, one_line

SEARCH_COMMAND = "search-beads"
REMINDER = (
    "Beads tracks the work here. Log progress with `bd update ID --append-notes`, pin with"
    f' `--add-label pinned`, and look things up with `{SEARCH_COMMAND} "WORDS"`.'
)
PRIME_HEADING = "From `bd prime`:"
MAX_TITLE_BYTES = 160
MAX_DETAIL_BYTES = 240
MAX_ID_BYTES = 60
# Of the room left after the titles, what descriptions and notes may take from `bd prime`.
DETAIL_SHARE = 0.5
MIN_PRIME_BYTES = 150

_SECTION_START = re.compile(r"\n(?=##? )")


class _Shown(NamedTuple):
    reason: str
    issue: Issue


def section(
    cache: IssueCache, request: Request, max_bytes: int, deadline: float, fresh: bool = False
) -> str:
    """With `fresh`, as at a session's start, an outdated cache is worth a short wait for `bd`."""
    known = _open_issues(cache, request, deadline, fresh)
    if known is None:
        return ""
    lines = [REMINDER.replace(SEARCH_COMMAND, _search_command(request))]
    if byte_size(lines[0]) > max_bytes:
        return ""
    if known.is_stale:
        lines.append(f"As of {time.strftime('%Y-%m-%d %H:%M', time.localtime(known.taken))}:")

    def room() -> int:
        return max_bytes - byte_size("\n".join(lines)) - 1

    details = {}
    for reason, issue in _worth_showing(known):
        if byte_size(line := _title_line(reason, issue)) <= room():
            details[len(lines)] = _detail_line(issue)
            lines.append(line)
    kept_for_prime = min(byte_size(known.prime), room() * (1 - DETAIL_SHARE))
    for index, detail in details.items():
        if byte_size(detail) <= room() - kept_for_prime:
            lines[index] += detail
    if known.prime.strip() and room() >= MIN_PRIME_BYTES:
        lines.append(PRIME_HEADING)
        lines.append(_fitted(defuse(known.prime), room()))
    # The cache may be older than the user's latest patterns.
    return cut(request.redact("\n".join(lines)), max_bytes)


def summary_line(cache: IssueCache, request: Request, deadline: float) -> str:
    known = _open_issues(cache, request, deadline, fresh=False)
    ids = [_id(issue) for _, issue in _worth_showing(known)] if known else []
    return (
        f"Keep these Beads issue ids, with the progress on each: {', '.join(ids)}." if ids else ""
    )


def _search_command(request: Request) -> str:
    """By its full path where the agent's shell would not find it, as in a virtual environment."""
    if shutil.which(SEARCH_COMMAND, path=request.env.get("PATH", "")):
        return SEARCH_COMMAND
    return shlex.quote(f"{sysconfig.get_path('scripts')}/{SEARCH_COMMAND}")


def _open_issues(
    cache: IssueCache, request: Request, deadline: float, fresh: bool
) -> OpenIssues | None:
    if not (workspace := discovery.find(request)):
        return None
    cached = cache.cached(workspace)
    if cached and not (fresh and cached.is_outdated(workspace)):
        return cached
    return cache.refreshed(request, workspace, deadline)


def _worth_showing(known: OpenIssues) -> list[_Shown]:
    """The work in hand comes first, and no issue comes twice."""
    recent = sorted(known.issues, key=lambda issue: str(issue.updated_at), reverse=True)
    by_id = {issue.id: issue for issue in recent}
    shown: dict[str, _Shown] = {}

    def add(reason: str, most: int, issues: list[Issue], test: Callable[[Issue], bool]) -> None:
        new = [issue for issue in issues if issue.id not in shown and test(issue)]
        shown.update((issue.id, _Shown(reason, issue)) for issue in new[:most])

    add("in progress", 8, recent, lambda issue: issue.status in ("in_progress", "hooked"))
    add("pinned", 5, recent, lambda issue: "pinned" in (issue.status, *issue.labels))
    add("decision", 3, recent, lambda issue: "decision" in (issue.issue_type, *issue.labels))
    add("ready", 5, [by_id[id] for id in known.ready if id in by_id], lambda issue: True)
    return list(shown.values())


def _id(issue: Issue) -> str:
    return cut(one_line(issue.id), MAX_ID_BYTES)


def _title_line(reason: str, issue: Issue) -> str:
    priority = "" if issue.priority is None else f", P{issue.priority}"
    return f"- {_id(issue)} ({reason}{priority}) {cut(one_line(issue.title), MAX_TITLE_BYTES)}"


def _detail_line(issue: Issue) -> str:
    """Progress is appended to the notes, so their last line is the latest."""
    parts = (issue.description or issue.design, issue.notes.strip().rpartition("\n")[2])
    return "".join(f"\n  {cut(one_line(p), MAX_DETAIL_BYTES)}" for p in parts if p.strip())


def _fitted(prime: str, max_bytes: int) -> str:
    """Whole sections in their order. The project's memories come last but matter most."""
    sections = _SECTION_START.split(re.sub(r"\n\s*\n", "\n", prime.strip()))
    is_memory = ["Memories" in text.partition("\n")[0] for text in sections]
    kept: dict[int, str] = {}
    for index in sorted(range(len(sections)), key=lambda index: not is_memory[index]):
        text = sections[index]
        if byte_size(text) <= max_bytes or is_memory[index] or not kept:
            kept[index] = cut(text, max_bytes)
            max_bytes -= byte_size(kept[index]) + 1
    return "\n".join(filter(None, (kept[index] for index in sorted(kept))))
