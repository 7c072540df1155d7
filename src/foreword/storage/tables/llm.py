"""Capture with a model: how far it has read, and what it has spent."""

from sqlalchemy import Column, Double, ForeignKey, Integer, Table, Text

from foreword.storage.tables import metadata

llm_progress = Table(
    "llm_progress",
    metadata,
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", Integer, nullable=False, default=0),  # read up to this one
    Column("due_at", Double, nullable=False),  # when it last ended or compacted; 0 if never
    Column("failures", Integer, nullable=False, default=0),  # of the next part, in a row
    Column("retry_at", Double, nullable=False, default=0),
)

llm_usage = Table(
    "llm_usage",
    metadata,
    Column("day", Text, primary_key=True),  # in UTC
    Column("calls", Integer, nullable=False, default=0),
    Column("input_tokens", Integer, nullable=False, default=0),
    Column("output_tokens", Integer, nullable=False, default=0),
)
