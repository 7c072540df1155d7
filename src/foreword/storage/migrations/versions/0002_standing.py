"""Rules and notes, the messages that state a memory, and conflicts for review."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# An agent or a server could write "approved" too, but only the user's approval left an event.
MAKE_RULES = """
UPDATE memories SET standing = 'rule'
WHERE origin = 'user' OR pinned OR (review_status = 'approved' AND (
    origin IN ('capture', 'llm')
    OR uuid IN (SELECT memory FROM memory_events WHERE note = 'review_status=approved')
))
"""
LINK_SOURCES = """
INSERT INTO memory_sources (memory, message_id, outdated)
SELECT uuid, message_id, uuid IN (SELECT memory FROM memory_tombstones)
FROM memories WHERE message_id IS NOT NULL
"""
# Of the repeats, only the latest can be found, by its time.
LINK_REPEATS = """
INSERT INTO memory_sources (memory, message_id, outdated)
SELECT memories.uuid, messages.id, 1 = 0 FROM memories
JOIN sessions ON sessions.project_id = memories.project_id
JOIN messages ON messages.session_id = sessions.id AND messages.role = 'user'
    AND messages.time IN (memories.created_at, memories.said_at)
WHERE memories.strength > 1 AND messages.id != coalesce(memories.message_id, 0)
"""


def upgrade() -> None:
    op.add_column(
        "memories", sa.Column("standing", sa.Text(), nullable=False, server_default="note")
    )
    op.add_column("memories", sa.Column("reviewed_at", sa.Double()))
    for column in ("superseded_by", "review_status"):
        op.create_index(op.f(f"ix_memories_{column}"), "memories", [column])
    op.create_table(
        "memory_sources",
        sa.Column("memory", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("outdated", sa.Boolean(), nullable=False),
        _reference("memory_sources", "message_id", "messages"),
        sa.PrimaryKeyConstraint("memory", "message_id", name=op.f("pk_memory_sources")),
    )
    op.create_index(op.f("ix_memory_sources_message_id"), "memory_sources", ["message_id"])
    op.create_table(
        "memory_conflicts",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("newer_id", sa.Integer(), nullable=False),
        _reference("memory_conflicts", "memory_id", "memories"),
        _reference("memory_conflicts", "newer_id", "memories"),
        sa.PrimaryKeyConstraint("memory_id", "newer_id", name=op.f("pk_memory_conflicts")),
    )
    op.create_index(op.f("ix_memory_conflicts_newer_id"), "memory_conflicts", ["newer_id"])
    op.execute(MAKE_RULES)
    op.execute(LINK_SOURCES)
    op.execute(LINK_REPEATS)
    for column in ("created_at", "said_at", "updated_at"):
        not_in_future = sa.text(f"UPDATE memories SET {column} = :now WHERE {column} > :now")
        op.execute(not_in_future.bindparams(now=time.time()))


def _reference(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")
