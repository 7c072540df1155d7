"""Whom an injection was for, whether it came in time, and where to find its text."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# A reply that came too late was stored as taking no time.
FIND_MISSED = "UPDATE injections SET missed = (milliseconds = 0) WHERE kind = 'prompt'"
FIND_REVISIONS = """
UPDATE injected_items SET revision = (
    SELECT max(memory_events.id) FROM memories
    JOIN memory_events ON memory_events.memory = memories.uuid
    JOIN injections ON injections.id = injected_items.injection_id
    WHERE memories.label = injected_items.label AND memory_events.new_text IS NOT NULL
        AND memory_events.time <= injections.time
) WHERE tier IN ('rule', 'memory')
"""


def upgrade() -> None:
    with op.batch_alter_table("injections", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.add_column(sa.Column("subagent", sa.Text(), nullable=False, server_default=""))
        table.add_column(sa.Column("missed", sa.Boolean(), nullable=False, server_default="0"))
        table.add_column(sa.Column("requests", sa.Integer(), nullable=False, server_default="0"))
        # Some models number their tool calls alike in every session.
        table.drop_constraint(op.f("uq_injections_event_id"), type_="unique")
        name = op.f("uq_injections_session_id_event_id")
        table.create_unique_constraint(name, ["session_id", "event_id"])
    op.add_column("injected_items", sa.Column("revision", sa.Integer()))
    op.add_column("injected_items", sa.Column("chars", sa.JSON(none_as_null=True)))
    op.create_table(
        "injected_quotes",
        sa.Column("injection_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Integer()),
        sa.Column("text", sa.Text(), nullable=False),
        _reference("injection_id", "injections"),
        _reference("session_id", "sessions"),
        sa.PrimaryKeyConstraint("injection_id", "position", name=op.f("pk_injected_quotes")),
    )
    op.create_index(op.f("ix_injected_quotes_session_id"), "injected_quotes", ["session_id"])
    op.execute(FIND_MISSED)
    op.execute(FIND_REVISIONS)


def _reference(column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_injected_quotes_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")
