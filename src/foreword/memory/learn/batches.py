"""The text that goes to the model: unread messages, shortened, and the rules that are known."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, takewhile

from sqlalchemy import Connection, bindparam, case, func, select

from foreword.memory import withdrawn
from foreword.memory.capture.pasted import GAP, own_text
from foreword.memory.capture.plain import MAX_RULE_CHARS
from foreword.memory.learn.extraction import Message
from foreword.memory.learn.progress import Session
from foreword.memory.recall.rules import in_order
from foreword.memory.records import Memory, Scope
from foreword.storage.tables.history import messages
from foreword.text.cutting import ELLIPSIS, byte_size

# Large, since the instructions and the known rules go with every batch.
BATCH_BYTES = 40_000
MAX_HALVINGS = 5
KNOWN_RULES_CHARS = 10_000
# Of a long message, the start and the end are what its author typed about the rest.
HEAD_CHARS = 1000
TAIL_CHARS = 400
CONTEXT_CHARS = 160
QUESTION_CHARS = 300
LINE_OVERHEAD_BYTES = 30

_earlier = messages.alias()
_ANSWER_BEFORE = (
    select(case((_earlier.c.role == "assistant", func.substr(_earlier.c.text, -2000))))
    .where(_earlier.c.session_id == messages.c.session_id, _earlier.c.time < messages.c.time)
    .where(_earlier.c.role.in_(("user", "assistant")), _earlier.c.detail.is_(None))
    .order_by(_earlier.c.time.desc())
    .limit(1)
    .scalar_subquery()
)
_UNREAD = (
    select(*messages.c["id", "time", "text", "detail"], _ANSWER_BEFORE.label("answer"))
    .where(messages.c.session_id == bindparam("session"), messages.c.id > bindparam("after"))
    .where(messages.c.role == "user")
    .order_by(messages.c.id)
)


def unread(
    connection: Connection, scope: Scope, sessions: Iterable[Session], redact: Callable[[str], str]
) -> Iterator[Message]:
    """Without pasted text, and without rules that the user has withdrawn."""
    withdrawals = withdrawn.load(connection, scope)
    for session in sessions:
        which = {"session": session.id, "after": session.read_to}
        for row in connection.execute(_UNREAD, which).all():
            text = own_text(redact(withdrawals.strip(row.text, row.time, row.id)))
            if question := (row.detail or {}).get("question"):
                context = redact(question)[-QUESTION_CHARS:]
            else:
                context = " ".join(redact(row.answer or "").split())[-CONTEXT_CHARS:]
            yield Message(row.id, session.id, row.time, _shortened(text), context)


def first_batch(unread: Iterable[Message], failures: int) -> list[Message]:
    """As many messages as fit, and at least one. Each failure halves the room."""
    room = BATCH_BYTES >> min(failures, MAX_HALVINGS)
    batch: list[Message] = []
    for message in unread:
        room -= size(message)
        if batch and room < 0:
            break
        batch.append(message)
    return batch


def size(message: Message) -> int:
    return byte_size(message.text + message.context) + LINE_OVERHEAD_BYTES if message.text else 0


def known_rules(connection: Connection, scope: Scope) -> list[Memory]:
    """If there are too many, the pinned and the most repeated."""
    rules = in_order(connection, scope)
    totals = accumulate(min(len(rule.text), MAX_RULE_CHARS) for rule in rules)
    return rules[: len(list(takewhile(lambda total: total <= KNOWN_RULES_CHARS, totals)))]


def _shortened(text: str) -> str:
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        return f"{text[:HEAD_CHARS]} {ELLIPSIS} {text[-TAIL_CHARS:]}"
    return "" if text == GAP else text
