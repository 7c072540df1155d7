"""`foreword learn`: what would be sent to whom, and the run. It uses the caller's own logins."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from foreword.core.language_model import BadBatch, Model, Unavailable
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history import projects
from foreword.history.checkouts import request_for_stored
from foreword.history.projects import Projects
from foreword.memory import local
from foreword.memory.capture.worker import CaptureWorker
from foreword.memory.learn import batches, extraction, progress, reading
from foreword.memory.learn.models import model_for
from foreword.memory.learn.progress import Session
from foreword.memory.learn.reading import BatchReader
from foreword.memory.operations import Learned
from foreword.memory.records import Memory
from foreword.text.cutting import byte_size

BYTES_PER_TOKEN = 4
MAX_FAILURES_IN_A_ROW = 2


@dataclass
class Job:
    """Sessions of one project that go to one model."""

    request: Request
    project: str
    model: Model
    overhead_bytes: int  # of each call
    session_ids: set[int] = field(default_factory=set)
    messages: int = 0
    message_bytes: int = 0

    @property
    def calls(self) -> int:
        return math.ceil(self.message_bytes / batches.BATCH_BYTES)

    @property
    def tokens(self) -> int:
        return (self.message_bytes + self.calls * self.overhead_bytes) // BYTES_PER_TOKEN


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # how many sessions, for each reason
    errors: list[str] = field(default_factory=list)


@dataclass
class Report:
    messages: int = 0
    rules: dict[int, Memory] = field(default_factory=dict)  # found or repeated, by id
    replaced: list[tuple[Memory, Memory]] = field(default_factory=list)  # the old, then the new
    conflicts: list[tuple[Memory, Memory]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def add(self, learned: Learned) -> None:
        assert learned.memory
        self.rules[learned.memory.id] = learned.memory
        if old := learned.replaced:
            self.rules.pop(old.id, None)
            self.replaced.append((old, learned.memory))
        if learned.conflict:
            self.conflicts.append((learned.conflict, learned.memory))


def plan(known: Projects, request: Request, here: bool, host: str) -> Plan:
    made, jobs = Plan(), dict[object, Job]()
    wanted = known.scope(request)
    with known.database.read() as connection:
        for session in progress.unread_sessions(connection):
            if here and session.project_id not in wanted:
                continue
            there = request_for_stored(request, session.folder, session.project_folder)
            if not (there.settings.enabled and there.settings.capture):
                made.left_out["capture is off in that folder"] += 1
            elif model := _model(made, there, session, host):
                scope = local.scope_with_id(connection, session.project_id)
                if (key := (scope, model, there.settings.redact_patterns)) not in jobs:
                    empty = extraction.prompt(batches.known_rules(connection, scope), [])
                    name = projects.get(connection, session.project_id).name
                    jobs[key] = Job(there, name, model, byte_size(empty.instructions + empty.text))
                unread = batches.unread(connection, scope, [session], there.redact)
                if sizes := [batches.size(message) for message in unread if message.text]:
                    jobs[key].session_ids.add(session.id)
                    jobs[key].messages += len(sizes)
                    jobs[key].message_bytes += sum(sizes)
    made.jobs = [job for job in jobs.values() if job.messages]
    return made


def _model(made: Plan, request: Request, session: Session, host: str) -> Model | None:
    try:
        model = model_for(request, session.host, host)
    except ForewordError as error:
        if str(error) not in made.errors:
            made.errors.append(str(error))
        return None
    if model is None:
        made.left_out[f"they ran in {session.host}; name a host to read them with --host"] += 1
    return model


def run(
    capture: CaptureWorker,
    reader: BatchReader,
    request: Request,
    jobs: list[Job],
    on_progress: Callable[[int, int], None],
) -> Report:
    """A model that fails is not asked again, and the others go on."""
    # The model must see the plain rules as known, or each would be stored in two wordings.
    capture.catch_up(request)
    report, total = Report(), sum(job.messages for job in jobs)
    failed: set[Model] = set()
    for job in jobs:
        if job.model in failed:
            continue
        try:
            _read(reader, job, report, lambda: on_progress(report.messages, total))
        except (BadBatch, Unavailable) as error:
            report.errors.append(f"{job.project}: {error}")
            if isinstance(error, Unavailable):
                failed.add(job.model)
    return report


def _read(reader: BatchReader, job: Job, report: Report, on_batch: Callable[[], None]) -> None:
    failures = 0
    while True:
        with reading.lock(job.request):
            with reader.database.read() as connection:
                unread = progress.unread_sessions(connection)
            if not (sessions := [session for session in unread if session.id in job.session_ids]):
                return
            try:
                result = reader.read_batch(job.request, job.model, sessions)
            except BadBatch:
                if (failures := failures + 1) == MAX_FAILURES_IN_A_ROW:
                    raise
                continue
        failures = 0
        report.messages += result.messages
        for learned in result.learned:
            report.add(learned)
        on_batch()
