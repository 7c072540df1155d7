"""Searching with Foreword's own index and ranker."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from foreword.code import report
from foreword.code.analysis.records import split_lines
from foreword.code.engines import Entry, Question, Shortlist
from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import gate, lines, prompt, uses
from foreword.code.ranking.ranker import Hit, Ranking
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.sources import SourceLoader
from foreword.code.report import Report
from foreword.code.targets import Target, Targets
from foreword.core.health import Check, Status
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError

if TYPE_CHECKING:
    from foreword.code.ranking.track_record import TrackRecords

PROMPT_LINES, SEARCH_LINES = 40, 80  # at most, of one file
USUAL_TOP_K = 10
MATCH_CHANCE = 0.4  # that any file answers a search; below it, the results are called weak


class BuiltinEngine:
    def __init__(
        self,
        log: Log,
        scheduler: Scheduler,
        targets: Targets,
        loader: SourceLoader,
        track_records: Callable[[], "TrackRecords"],  # lazy: only a prompt needs the database
    ) -> None:
        self._log = log
        self._scheduler = scheduler
        self._targets = targets
        self._loader = loader
        self._track_records = track_records

    def shortlist(self, request: Request, question: Question) -> Shortlist:
        ready, notes = self._targets.snapshots(request, question.deadline)
        rankings = {}
        entries: list[Entry] = []
        for snapshot in ready:
            rankings[snapshot.root], found = self._rank(request, question, snapshot)
            entries += found
        if not entries:
            return Shortlist([*notes, "no file has any of the prompt's words"] if ready else notes)
        if entries[0].root != entries[-1].root:  # ranks in different trees cannot be compared
            entries.sort(key=lambda entry: (not entry.judged.is_named, -entry.judged.chance))
        judged, best = [entry.judged for entry in entries], rankings[entries[0].root]
        choose = partial(gate.choose, judged, question.parsed, request.settings.top_k)
        return Shortlist(notes, entries, choose, uses.find(best.reader, best.query))

    def search(self, request: Request, target: Target, query: str, top_k: int) -> list[Hit]:
        return self.search_in(request, self.snapshot(request, target), query, top_k)

    def search_in(
        self, request: Request, snapshot: Snapshot, query: str, top_k: int, but: str = ""
    ) -> list[Hit]:
        """One hit a file, best first, of any file `but` one. There is no gate."""
        sources = self._loader.sources(request, snapshot, wait=True)
        embed = partial(self._loader.model.embed_query, request, query, wait=True)
        parsed = prompt.parse(query, literally=True)
        ranking = Ranking(sources, parsed, embed, extra=max(0, top_k - USUAL_TOP_K))
        if not ranking.paths:
            return []
        chance, hits = ranking.model.match_chance(ranking.features), list[Hit]()
        for number in ranking.prediction.order:
            if len(hits) < top_k and ranking.is_match(number) and ranking.paths[number] != but:
                score = chance * float(ranking.prediction.shares[number])
                if hit := ranking.hit(number, SEARCH_LINES, score):
                    hits.append(replace(hit, is_weak=chance < MATCH_CHANCE))
        return hits

    def index(self, request: Request, target: Target) -> Report:
        self.snapshot(request, target, sweep=True)
        return self._report(request, target)

    def warm_up(self, request: Request, target: Target) -> None:
        started = time.monotonic()
        if (tree := self._targets.start(request, target)) and request.settings.debug:
            tree.wait(started + request.settings.bootstrap_timeout / 1000)
            elapsed = time.monotonic() - started
            self._log.debug(request, "warmup_done", path=target.name, elapsed=elapsed)

    def status(self, request: Request) -> Status:
        reports = [self._report(request, target) for target in self._targets.configured(request)]
        is_named = bool(request.settings.search_paths)
        summaries = (f"{r.path}: {r.summary}" if is_named else r.summary for r in reports)
        return {
            "summary": "; ".join(summaries),
            "engine": "foreword",
            "targets": reports,
            "loaded": self._targets.trees.count(),
        }

    def checks(self, request: Request) -> list[Check]:
        return [_check(self._report(request, one)) for one in self._targets.configured(request)]

    def snapshot(self, request: Request, target: Target, sweep: bool = False) -> Snapshot:
        """A command sits out no cooldown, and tries a failed build again at once."""
        loaded = self._targets.trees.loaded(target.root)
        tree = self._targets.start(request, target, sweep or bool(loaded and loaded.may_be_stale))
        snapshot, note = self._targets.finish(request, target, tree, math.inf)
        if snapshot is None or note:
            raise ForewordError(f"{target.name} {note}; fix that, then run `foreword index`")
        return snapshot

    def _rank(
        self, request: Request, question: Question, snapshot: Snapshot
    ) -> tuple[Ranking, list[Entry]]:
        root, parsed, wait = snapshot.root, question.parsed, question.is_trial
        sources = self._loader.sources(request, snapshot, wait)
        session, record = replace(question.session_in(root), changed=sources.changed), None
        if root == request.workspace.root:
            record = self._track_records().of(request, wait)
            session = replace(session, past_turns=record.turns)
        embed = partial(self._loader.model.embed_query, request, question.text)
        ranking = Ranking(sources, parsed, embed, session)
        order = ranking.prediction.order if ranking.paths else []
        best = [ranking.paths[number] for number in order[: request.settings.top_k]]
        self._log.debug(request, "parsed", path=str(root), chunkCount=len(best), files=best)
        # Where the agent has the answer already, the files that are left may be beside the point.
        is_specific = parsed.stands_alone or parsed.symbols or parsed.mentions
        if not order or (is_specific and not any(map(ranking.is_match, order))):
            return ranking, []
        if record and not question.is_trial:
            record.forecasts.append((question.time, ranking.forecast()))
        shift = record.shift if record else 0.0
        return ranking, [
            Entry(root, judged, partial(_hit, ranking, number, judged, shift))
            for number, judged in zip(order, ranking.judged(shift), strict=True)
        ]

    def _report(self, request: Request, target: Target) -> Report:
        trees = self._targets.trees
        return report.of(self._log, self._scheduler, trees, self._loader, request, target)


def passage_at(snapshot: Snapshot, path: str, line: int) -> str:
    """The definition at this line, or the lines around it."""
    text, files = snapshot.read(path), Reader(snapshot).files([path])
    if text is None or not files:
        raise ForewordError(f"{path} has just changed; try again")
    all_lines = split_lines(text)
    if not 1 <= line <= len(all_lines):
        raise ForewordError(f"{path} has no line {line}; give one from 1 to {len(all_lines)}")
    first, last, _ = lines.around(files[0], line, SEARCH_LINES // 2)
    return "\n".join(all_lines[first - 1 : last])


def _hit(ranking: Ranking, number: int, judged: gate.Candidate, shift: float) -> Hit | None:
    hit = ranking.hit(number, PROMPT_LINES, judged.chance)
    if hit and shift and not judged.is_named:
        hit.why["this project's record"] = shift
    return hit


def _check(found: Report) -> Check:
    detail = f"{found.path}: {found.summary}"
    if found.state == "failed":
        return Check("code", "fault", detail, "fix the cause, then run `foreword index`")
    if found.state == "partial":
        return Check("code", "note", detail, "leave folders out with a .forewordignore file")
    return Check("code", "ok" if found.state == "ready" else "note", detail)
