"""What a team server keeps beside the memories themselves."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Table, Text

from foreword.storage.tables import metadata

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("user_id", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
)

served_memories = Table(
    "served_memories",
    metadata,
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("shared", Boolean, nullable=False),
    # Of the text or conversation that was posted; null where the client asked for no `dedup`.
    Column("content_fp", Text, index=True),
)
