"""One call to the model: a batch is sent, and its rules are stored with the progress."""

import time
from contextlib import AbstractContextManager
from typing import NamedTuple

from sqlalchemy import Connection, select

from foreword.core.http import Backoff
from foreword.core.language_model import ANSWER_SECONDS, BadBatch, Model, Unavailable
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.memory import local, store
from foreword.memory.learn import FAULT_AREA, batches, extraction, progress
from foreword.memory.learn.extraction import Finding, Message
from foreword.memory.learn.progress import Session, Usage
from foreword.memory.local import MemoryWriter
from foreword.memory.operations import Learned, Memories
from foreword.memory.records import Draft, Memory, Scope
from foreword.storage.locks import file_lock
from foreword.storage.tables.history import messages

BATCH_BACKOFF = Backoff(first=60, factor=4, longest=86_400)


class Result(NamedTuple):
    messages: int  # how many were sent
    learned: list[Learned]


def lock(request: Request) -> AbstractContextManager[None]:
    """Take it from choosing sessions until their batch is stored, so that none is read twice."""
    return file_lock(request.home / "learn.lock", ANSWER_SECONDS)


class BatchReader:
    def __init__(self, log: Log, writer: MemoryWriter) -> None:
        self._log = log
        self._writer = writer
        self.database = writer.database

    def read_batch(self, request: Request, model: Model, sessions: list[Session]) -> Result:
        """Read the first batch of one project's sessions. If this raises, it stays unread."""
        failures = sessions[0].failures
        with self.database.read() as connection:
            scope = local.scope_with_id(connection, sessions[0].project_id)
            known = batches.known_rules(connection, scope)
            unread = batches.unread(connection, scope, sessions, request.redact)
            batch = batches.first_batch(unread, failures)
        read_to = {message.session_id: message.id for message in batch}
        sent = [message for message in batch if message.text]
        try:
            found = self._ask(request, model, known, sent) if sent else []
        except BadBatch:
            retry_at = time.time() + BATCH_BACKOFF.seconds(failures)
            with self.database.write() as connection:
                for session_id in read_to:
                    progress.note(connection, session_id, failures=failures + 1, retry_at=retry_at)
            raise
        with self._writer.begin(request) as change:
            for session_id, id in read_to.items():
                progress.note(change.connection, session_id, message_id=id, failures=0, retry_at=0)
            learned = [_store(change, scope, finding) for finding in found]
        return Result(len(sent), list(filter(None, learned)))

    def _ask(
        self, request: Request, model: Model, known: list[Memory], sent: list[Message]
    ) -> list[Finding]:
        def spend(usage: Usage) -> None:
            with self.database.write() as connection:
                progress.spend(connection, usage)

        spend(Usage(calls=1))  # before the call, so that not even a crash gets past the cap
        try:
            answer = model.ask(extraction.prompt(known, sent))
        except Unavailable as error:
            if not error.was_sent:
                spend(Usage(calls=-1))
            raise
        spend(Usage(0, answer.input_tokens, answer.output_tokens))
        found = extraction.findings(answer, known, sent)
        self._log.clear(request.fault_area(FAULT_AREA))
        return found


def _store(change: Memories, scope: Scope, finding: Finding) -> Learned | None:
    """While the model was reading, the user may have forgotten a message or changed a rule."""
    connection = change.connection
    stored = select(messages.c.id).where(messages.c.id.in_(m.id for m in finding.sources))
    remaining = set(connection.scalars(stored))
    # A known rule may replace another: its message was captured before the model read it.
    text = finding.repeats.text if finding.repeats else finding.text
    drafts = [_draft(text, scope, m) for m in finding.sources if m.id in remaining]
    if not drafts or (finding.repeats and not _unchanged(connection, finding.repeats)):
        return None
    learned = change.learn(drafts[0], finding.replaces and _unchanged(connection, finding.replaces))
    if not ((memory := learned.memory) and memory.is_current):
        return None
    for draft in drafts:
        memory = change.repeat(memory, draft)
    return learned._replace(memory=memory)


def _unchanged(connection: Connection, rule: Memory) -> Memory | None:
    now = store.with_uuid(connection, rule.uuid)
    return now if now and now.text == rule.text and now.is_current else None


def _draft(text: str, scope: Scope, source: Message) -> Draft:
    return Draft(
        text=text,
        scope=scope,
        origin="llm",
        said_at=source.time,
        session_id=source.session_id,
        message_id=source.id,
    )
