"""What was injected into each session, and whether the agent used it."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from foreword.storage.tables import metadata

# What the agent of a session still has in its context: hashes, never text.
agent_states = Table(
    "agent_states",
    metadata,
    Column("key", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("updated_at", Double, nullable=False),
)

# One row for each prompt, silent ones too, and for each other event that was given context.
injections = Table(
    "injections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("event_id", Text, nullable=False),  # also in a key of the message that it came with
    Column("kind", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("bytes", Integer, nullable=False),
    Column("milliseconds", Double, nullable=False),
    Column("subagent", Text, nullable=False, server_default=""),
    Column("missed", Boolean, nullable=False, server_default="0"),  # its deadline
    Column("requests", Integer, nullable=False, server_default="0"),  # restored after a compaction
    UniqueConstraint("session_id", "event_id"),
    sqlite_autoincrement=True,
)

# Items are named, not copied, so that forgetting a memory leaves nothing of it here.
injected_items = Table(
    "injected_items",
    metadata,
    Column("injection_id", ForeignKey("injections.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("tier", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("path", Text),
    Column("score", Double, nullable=False),
    Column("bytes", Integer, nullable=False),
    Column("why", JSON, nullable=False),
    Column("used", Boolean),  # null where use cannot be observed, as for a memory
    Column("revision", Integer),  # of a memory: the row of `memory_events` that has its text
    Column("chars", JSON(none_as_null=True)),  # of a long memory: where the given passage lies
)

# What an item quoted from a session. It is deleted with either session.
injected_quotes = Table(
    "injected_quotes",
    metadata,
    Column("injection_id", ForeignKey("injections.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("message_id", Integer),  # null where it draws on the whole session
    Column("text", Text, nullable=False),
)
