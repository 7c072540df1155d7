"""Searching with the Semble CLI, in place of Foreword's own index."""

import shutil
import time

import msgspec

from foreword.code import targets
from foreword.code.analysis import language_of
from foreword.code.disk import files
from foreword.code.disk.listing import EVERYTHING, Listing
from foreword.code.engines import Entry, Question, Shortlist
from foreword.code.ranking import gate
from foreword.code.ranking.ranker import Hit
from foreword.code.report import Report
from foreword.code.targets import Target, Targets
from foreword.core import processes
from foreword.core.health import Check, Status
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.core.scheduler import Scheduler
from foreword.errors import ForewordError
from foreword.text.cutting import cut

# The query is an argument, and its tail matters little to an embedding of the whole.
MAX_QUERY_BYTES = 4000
# Semble does not know all of our rules, so some of its results are dropped.
SURPLUS = 2

_THREAD_LIMITS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("NUMEXPR_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
)


class _Result(msgspec.Struct):
    file_path: str
    start_line: int
    end_line: int
    score: float
    content: str


class _Answer(msgspec.Struct):
    results: list[_Result] = []  # with no hit, there is only an `error`


def program(request: Request) -> str | None:
    path = request.settings.semble_path
    path = str(request.user_home / path.removeprefix("~/")) if "/" in path else path
    return shutil.which(path, path=request.env.get("PATH"))


class SembleEngine:
    def __init__(self, log: Log, scheduler: Scheduler, targets: Targets) -> None:
        self._log = log
        self._scheduler = scheduler
        self._targets = targets

    def search(self, request: Request, target: Target, query: str, top_k: int) -> list[Hit]:
        deadline = time.monotonic() + request.settings.bootstrap_timeout / 1000
        return self._ask(request, target, query, top_k, deadline)

    def index(self, request: Request, target: Target) -> Report:
        self.search(request, target, "main", 1)
        return Report(target.name, "ready", "ready in Semble")

    def status(self, request: Request) -> Status:
        missing = f"not searched, since Semble was not found at {request.settings.semble_path}"
        path = program(request)
        return {"summary": f"searched with {path}" if path else missing, "engine": "semble"}

    def checks(self, request: Request) -> list[Check]:
        if path := program(request):
            return [Check("code", "ok", f"searched with {path}")]
        cure = 'install Semble, set semblePath, or set "engine": "foreword"'
        return [Check("code", "fault", "Semble was not found, so no code is recalled", cure)]

    def shortlist(self, request: Request, question: Question) -> Shortlist:
        """Its scores only tell an order, so there is no gate, and every hit is shown."""
        path, top_k = request.settings.semble_path, request.settings.top_k
        if not program(request):
            self._log.debug(request, "skip", reason="semble not found", path=path)
            return Shortlist([f"Semble was not found at {path}"])
        entries, notes = [], []
        for target in self._targets.configured(request):
            if target.url:
                self._targets.clones.schedule(request, target.url, then=lambda: None)
            if target.refusal or target.lacks_clone:
                notes.append(f"{target.name} is not searched: {target.refusal or 'not cloned yet'}")
                continue
            try:
                hits = self._ask(request, target, question.text, top_k, question.deadline)
                entries += [_entry(target, hit) for hit in hits]
            except TimeoutError:
                self._log.debug(request, "timeout", path=target.name)
                notes.append(f"Semble took too long to search {target.name}")
                self.warm_up(request, target)
        best = sorted(entries, key=lambda entry: -entry.judged.chance)[:top_k]
        return Shortlist(notes, best, lambda seen: dict.fromkeys(range(len(best)), "code"))

    def warm_up(self, request: Request, target: Target) -> None:
        """Semble keeps an index only once it is whole, so no prompt's deadline may cut it."""

        def job() -> None:
            if target.url:
                self._targets.clones.fetch(request, target.url)
            started = time.monotonic()
            self.index(request, target)
            elapsed = time.monotonic() - started
            self._log.debug(request, "warmup_done", path=target.name, elapsed=elapsed)

        if not target.refusal and program(request):
            self._scheduler.soon(f"Semble's index of {target.name}", job)

    def _ask(
        self, request: Request, target: Target, query: str, top_k: int, deadline: float
    ) -> list[Hit]:
        settings = request.settings
        if not (path := program(request)):
            raise ForewordError(
                f"Semble was not found at {settings.semble_path}; install it, or set semblePath"
            )
        env = {**dict.fromkeys(_THREAD_LIMITS, "1"), **request.env}
        if settings.index_workers:
            env["SEMBLE_INDEX_WORKERS"] = str(settings.index_workers)
        content = "all" if settings.include_text_files else "code"
        query = cut(request.redact(query), MAX_QUERY_BYTES).replace("\0", " ")
        command = [path, "search", "--content", content, "-k", str(top_k * SURPLUS), "--", query]
        listing = Listing(target.root, targets.rules_for(request, target.root))
        listing.look_at(EVERYTHING)
        if not any(map(language_of, listing.stamps)):
            return []  # Semble fails on a folder without source
        seconds = deadline - time.monotonic()
        self._log.debug(request, "exec", path=target.name, timeout=round(1000 * seconds))
        try:
            output = processes.output([*command, str(target.root)], env, seconds)
            results = msgspec.json.decode(output, type=_Answer).results
        except (ForewordError, msgspec.DecodeError) as error:
            raise ForewordError(
                f"Semble failed ({error}); check that `{path} search` works"
            ) from None
        results = [result for result in results if _may_show(listing, result.file_path)][:top_k]
        paths = [result.file_path for result in results]
        self._log.debug(request, "parsed", path=target.name, chunkCount=len(results), files=paths)
        return [
            Hit(r.file_path, (r.start_line, r.end_line), r.score, "", r.content) for r in results
        ]


def _entry(target: Target, hit: Hit) -> Entry:
    return Entry(target.root, gate.Candidate(hit.score, hit.score), lambda: hit)


def _may_show(listing: Listing, path: str) -> bool:
    data = files.read(listing.root, path) if path in listing.stamps else None
    return data is not None and not files.why_not_source(path, files.text_of(path, data))
