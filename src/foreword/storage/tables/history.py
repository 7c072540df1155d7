"""Projects, their sessions, and what was said and done in each."""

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

projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    # What the project is called on other machines: its remote, where it has one.
    Column("key", Text, nullable=False, unique=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("project_id", ForeignKey("projects.id"), nullable=False, index=True),
    Column("host", Text, nullable=False),
    Column("name", Text, nullable=False),  # the host's own id
    Column("folder", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    UniqueConstraint("name", "host"),
    sqlite_autoincrement=True,
)

# A row's text never changes and its id is never reused, so indexes follow by id alone.
messages = Table(
    "messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False),
    Column("key", Text, nullable=False),
    Column("time", Double, nullable=False),
    # user, assistant, tool, plan, notice, summary, or event (start, interrupt, compaction, end)
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("detail", JSON(none_as_null=True)),
    UniqueConstraint("session_id", "key"),
    sqlite_autoincrement=True,
)

touches = Table(
    "touches",
    metadata,
    Column("message_id", ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("path", Text, primary_key=True, index=True),  # relative to the work tree, if inside it
    Column("edited", Boolean, nullable=False),
)
