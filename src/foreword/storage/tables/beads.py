"""How far each session has been mirrored into a Beads workspace."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from foreword.storage.tables import metadata

beads_mirrors = Table(
    "beads_mirrors",
    metadata,
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
    Column("workspace", Text, nullable=False, index=True),
    Column("message_id", Integer, nullable=False),  # every message up to this one is there
)
