"""What the remote store has of this machine's memories, and what is still to be sent."""

from sqlalchemy import JSON, Boolean, Column, Double, Integer, Table, Text

from foreword.storage.tables import metadata

# A row outlives its memory, without the text, so that a forgotten one is not recalled from afar.
remote_copies = Table(
    "remote_copies",
    metadata,
    Column("memory", Text, primary_key=True),
    Column("server", Text, nullable=False),  # its URL, never its key; empty until one is known
    Column("project", Text, nullable=False),  # whose settings allow the sending
    Column("run", Text, nullable=False),  # the `run_id` that it is sent under
    Column("body", JSON(none_as_null=True)),  # what is still to be added
    Column("ids", JSON, nullable=False),  # the server's; it may make several facts of one text
    Column("in_doubt", Boolean, nullable=False),  # an add went out and no answer came back
    Column("version", Integer, nullable=False),
    Column("due_at", Double, index=True),  # null when nothing is waiting
    Column("attempts", Integer, nullable=False),
    Column("refusal", Text),  # why sending was given up
)
