"""Projects, their sessions, and what was said and done in each."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from foreword.storage.tables import metadata

# A join moves no rows, so no index goes stale: reads take every id of `history.projects.scope`.
projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    # What the project is called on other machines: its remote, where it has one.
    Column("key", Text, nullable=False, unique=True),
    Column("has_remote", Boolean, nullable=False, default=False),
    Column("folder", Text, nullable=False, default=""),  # where it was last seen
    Column("joined_to", ForeignKey("projects.id")),  # never a project that is itself joined
)

# The remotes, checkouts and folders by which a project is recognised.
project_marks = Table(
    "project_marks",
    metadata,
    Column("mark", Text, primary_key=True),
    Column("project_id", ForeignKey("projects.id"), nullable=False),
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
    # A fork shares its parent's messages up to `forked_at`; they are stored under the parent.
    Column("parent_id", ForeignKey("sessions.id", ondelete="SET NULL"), index=True),
    Column("forked_at", Double),
    UniqueConstraint("name", "host"),
    sqlite_autoincrement=True,
)

# Nothing of such a session up to `until` is stored again.
forgotten_sessions = Table(
    "forgotten_sessions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("host", Text, primary_key=True),
    Column("until", Double, nullable=False),
)

# A row's text never changes and its id is never reused, so indexes follow by id alone.
# A session's order is by time, then position, then id.
messages = Table(
    "messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False),
    Column("key", Text, nullable=False),
    Column("time", Double, nullable=False),
    # user, assistant, tool, plan, notice, summary, or event (such as a start or a compaction)
    Column("role", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("detail", JSON(none_as_null=True)),
    # A hook and a transcript give one message different keys. The digest of its text pairs them.
    Column("from_hook", Boolean, nullable=False, default=False),
    Column("twin_key", Text),
    Column("digest", Text),
    Column("position", Integer),  # in its transcript
    UniqueConstraint("key", "session_id"),
    Index(None, "session_id", "role", "time"),
    Index(None, "twin_key", sqlite_where=text("twin_key IS NOT NULL")),
    Index(None, "session_id", "digest"),
    sqlite_autoincrement=True,
)

touches = Table(
    "touches",
    metadata,
    Column("message_id", ForeignKey("messages.id", ondelete="CASCADE"), primary_key=True),
    Column("path", Text, primary_key=True, index=True),  # relative to the work tree, if inside it
    Column("edited", Boolean, nullable=False),
)

# How far each transcript has been read: for one live session, or by `import` (session "").
transcripts = Table(
    "transcripts",
    metadata,
    Column("path", Text, primary_key=True),
    Column("session", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("reader", Text, nullable=False, default=""),  # a new release reads again
    Column("cursor", Text, nullable=False, default=""),
    Column("stamp", Text, nullable=False, default=""),  # of the file, when it was read to its end
    Column("events", Integer, nullable=False, default=0),
    Column("unknown_records", Integer, nullable=False, default=0),
    Column("broken_records", Integer, nullable=False, default=0),
    Column("read_at", Double, nullable=False),
)
