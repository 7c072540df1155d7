"""Whether Foreword helped, and at what cost. `foreword stats` and the page show these words."""

from typing import TypedDict

from foreword.context import pairing, totals
from foreword.context.totals import Counts
from foreword.core.request import Request
from foreword.history import sessions
from foreword.history.projects import Projects
from foreword.text.plurals import counted

BYTES_A_TOKEN = 4  # roughly, in English and in code


class Figure(TypedDict):
    title: str
    value: str
    detail: str


class Summary(Counts):
    benefit: list[Figure]
    cost: list[Figure]
    warning: str


class Stats:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects

    def summary(self, request: Request, days: int = 30, all_projects: bool = False) -> Summary:
        scope = None if all_projects else self._projects.scope(request)
        with self._projects.database.read() as connection:
            counts = totals.count(connection, days, scope)
        return {
            **counts,
            "benefit": [_on_target(counts), _given(counts), _repeated(counts), _restored(counts)],
            "cost": [_added(counts), _waited(counts)],
            "warning": _missed(counts),
        }

    def of_session(self, request: Request, session: str, host: str) -> list[pairing.Injection]:
        with self._projects.database.read() as connection:
            row = sessions.named(connection, host, session)
            return pairing.of_session(connection, row) if row else []


def _on_target(counts: Counts) -> Figure:
    title = "Replies on target"
    used, named = counts["prompts_with_a_file_used"], counts["prompts_with_files"]
    if not named:
        return Figure(title=title, value="–", detail="no reply has named a file")
    detail = (
        f"{used:,} of {counted(named, 'reply')} with code named a file that the agent then used"
    )
    return Figure(title=title, value=f"{used / named:.0%}", detail=detail)


def _given(counts: Counts) -> Figure:
    given = sum(rule["sessions"] > 0 for rule in counts["rules"])
    detail = f"in {counted(counts['sessions_with_rules'], 'session')}"
    hint = "save one with `foreword remember`"
    return Figure(title="Rules given", value=f"{given:,}", detail=detail if given else hint)


def _repeated(counts: Counts) -> Figure:
    repeated = [rule for rule in counts["rules"] if rule["repeated"]]
    times = counted(sum(rule["repeated"] for rule in repeated), "time")
    after = sum(rule["repeated_after_given"] for rule in repeated)
    detail = f"{times} in all, {after:,} of them when the agent already had the rule"
    detail = detail if repeated else "no saved rule was seen again in your prompts"
    return Figure(title="Rules you repeated", value=f"{len(repeated):,}", detail=detail)


def _restored(counts: Counts) -> Figure:
    restores = counts["restores"]
    detail = (
        f"after {counted(restores, 'compaction')}"
        if restores
        else "this happens after a compaction"
    )
    value = f"{counts['requests_restored']:,}"
    return Figure(title="Requests restored", value=value, detail=detail)


def _added(counts: Counts) -> Figure:
    size, prompts = counts["prompt_bytes"] + counts["other_bytes"], counts["prompts"]
    value = counted(round(size / BYTES_A_TOKEN / max(prompts, 1)), "token")
    with_context = f"{counts['prompts_with_context']:,} of {counted(prompts, 'prompt')}"
    detail = f"a prompt, roughly, with rules and restores; {with_context} got context"
    return Figure(title="Context added", value=value, detail=detail)


def _waited(counts: Counts) -> Figure:
    title, median, p95 = "Time to answer", counts["median_ms"], counts["p95_ms"]
    if median is None or p95 is None:
        return Figure(title=title, value="–", detail="no prompt was answered in time")
    detail = f"the median; 95% of answers took {p95:,.0f} ms or less"
    return Figure(title=title, value=f"{median:,.0f} ms", detail=detail)


def _missed(counts: Counts) -> str:
    if not (missed := counts["prompts_missed"]):
        return ""
    return (
        f"{missed:,} of {counted(counts['prompts'], 'prompt')} missed the deadline and got nothing."
        " If that goes on, raise the `timeout` setting."
    )
