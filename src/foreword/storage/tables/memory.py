"""Memories, their history, and what was forgotten. A team server has the same tables."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from foreword.storage.tables import metadata

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uuid", Text, nullable=False, unique=True),
    Column("label", Text, nullable=False, index=True),  # the start of the uuid: "m-3f2a"
    Column("user_id", Text, nullable=False),  # empty, except on a server
    Column("project_id", ForeignKey("projects.id"), index=True),  # null: global to the user
    Column("text", Text, nullable=False),
    Column("fingerprint", Text, nullable=False, index=True),
    # The `memory_events` row that gave it this text. It only grows, so indexes follow by it.
    Column("revision", Integer, nullable=False, index=True),
    Column("origin", Text, nullable=False),  # user, agent, capture, llm or import
    Column("pinned", Boolean, nullable=False),
    Column("strength", Integer, nullable=False),  # how often it was said
    Column("superseded_by", Text, index=True),  # a uuid
    Column("review_status", Text, index=True),  # unreviewed, approved, rejected or stale
    Column("expires_at", Double),
    Column("created_at", Double, nullable=False),  # when it was first said
    Column("said_at", Double, nullable=False),  # and last
    Column("updated_at", Double, nullable=False),
    Column("session_id", ForeignKey("sessions.id", ondelete="SET NULL"), index=True),
    Column("message_id", ForeignKey("messages.id", ondelete="SET NULL"), index=True),
    Column("agent_id", Text),
    Column("run_id", Text),
    Column("metadata", JSON, nullable=False),
    Column("standing", Text, nullable=False, server_default="note"),  # rule or note
    Column("reviewed_at", Double),  # when the user last approved or rejected it
    Index(None, "user_id", "uuid"),
    Index(None, "pinned", "project_id"),
    sqlite_autoincrement=True,
)

# Every message that states a memory. Rows outlive their memory, so that it is not quoted again.
memory_sources = Table(
    "memory_sources",
    metadata,
    Column("memory", Text, primary_key=True),  # its uuid
    Column(
        "message_id", ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
    Column("outdated", Boolean, nullable=False),  # the memory was edited or forgotten since
)

# Two memories that may contradict each other, until the user has reviewed them.
memory_conflicts = Table(
    "memory_conflicts",
    metadata,
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("newer_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True, index=True),
)

# Rows outlive their memory, but their texts do not.
memory_events = Table(
    "memory_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("memory", Text, nullable=False, index=True),  # its uuid
    Column("user_id", Text, nullable=False),
    Column("time", Double, nullable=False),
    # ADD, UPDATE, DELETE, REPEAT, SUPERSEDE, RESTORE or MARK
    Column("event", Text, nullable=False),
    Column("old_text", Text),
    Column("new_text", Text),
    Column("note", Text, nullable=False),
    sqlite_autoincrement=True,
)

# A text that was forgotten or edited away. It is not captured or quoted from before `time`.
memory_tombstones = Table(
    "memory_tombstones",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("memory", Text, nullable=False, index=True),
    Column("user_id", Text, nullable=False),
    Column("project_id", ForeignKey("projects.id"), index=True),
    Column("fingerprint", Text, nullable=False, index=True),
    # Short hashes of its words, unordered: enough to know it again, too few bits to read it back.
    Column("sketch", JSON, nullable=False),
    Column("said_at", Double, nullable=False),
    Column("time", Double, nullable=False),
    sqlite_autoincrement=True,
)

# One row: the last message that capture has read.
capture_progress = Table(
    "capture_progress",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("message_id", Integer, nullable=False),
)
