"""One call to the model: a batch is sent, and its rules are stored with the progress."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from sqlalchemy import Connection, select

from foreword.core.http import Backoff
from foreword.core.language_model import ANSWER_SECONDS, BadBatch, Model, Unavailable
from foreword.core.log import Log
from foreword.core.request import Request
from foreword.memory import change, local, store
from foreword.memory.change import Learned
from foreword.memory.llm import FAULT_AREA, batches, extraction, progress
from foreword.memory.llm.extraction import Finding, Message
from foreword.memory.llm.progress import Session, Usage
from foreword.memory.local import MemoryWriter
from foreword.memory.records import Draft, Memory, Scope
from foreword.storage.locks import file_lock
from foreword.storage.tables.history import messages

BATCH_BACKOFF = Backoff(first=60, factor=4, longest=86_400)


class Result(NamedTuple):
    messages: int  # how many were sent
    learned: list[Learned]


def lock(request: Request) -> AbstractContextManager[None]:
    """Held from choosing sessions until their batch is stored, so that none is read twice."""
    return file_lock(request.home / "learn.lock", ANSWER_SECONDS)


class BatchReader:
    def __init__(self, log: Log, writer: MemoryWriter) -> None:
        self._log = log
        self._writer = writer
        self.database = writer.database

    def read_batch(self, request: Request, model: Model, sessions: list[Session]) -> Result:
        """Read the first batch of one project's sessions. If this raises, it stays unread."""
        database = self.database
        failures = sessions[0].failures
        with database.read() as connection:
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
            with database.write() as connection:
                progress.note(connection, read_to, failures=failures + 1, retry_at=retry_at)
            raise
        with database.write() as connection:
            for session_id, message_id in read_to.items():
                progress.note(
                    connection, [session_id], message_id=message_id, failures=0, retry_at=0
                )
            learned = [
                each for one in found for each in self._store(request, connection, scope, one)
            ]
        return Result(len(sent), learned)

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

    def _store(
        self, request: Request, connection: Connection, scope: Scope, finding: Finding
    ) -> Iterator[Learned]:
        """While the model was reading, the user may have forgotten a message or changed a rule."""
        stored = select(messages.c.id).where(messages.c.id.in_(m.id for m in finding.sources))
        remaining = set(connection.scalars(stored))
        # A known rule may replace another: its message was captured before the model read it.
        text = finding.repeats.text if finding.repeats else finding.text
        drafts = [_draft(text, scope, m) for m in finding.sources if m.id in remaining]
        if not drafts or (finding.repeats and not _unchanged(connection, finding.repeats)):
            return
        replaces = finding.replaces and _unchanged(connection, finding.replaces)
        learned = self._writer.learn(request, connection, drafts[0], replaces)
        if (memory := learned.memory) and memory.state == "current":
            for draft in drafts:
                memory = change.repeat(connection, memory, draft)
            yield learned._replace(memory=memory)


def _unchanged(connection: Connection, rule: Memory) -> Memory | None:
    now = store.with_uuid(connection, rule.uuid)
    return now if now and now.text == rule.text and now.state == "current" else None


def _draft(text: str, scope: Scope, source: Message) -> Draft:
    return Draft(
        text=text,
        scope=scope,
        origin="llm",
        said_at=source.time,
        session_id=source.session_id,
        message_id=source.id,
    )
