"""Digests of the text as it is stored. Those from before masking could confirm a guess at it."""

import hashlib

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

messages = sa.table(
    "messages", *map(sa.column, ("id", "role", "text", "digest")), sa.column("detail", sa.JSON)
)


def upgrade() -> None:
    connection, text = op.get_bind(), messages.c.text
    is_masked = text.contains("[REDACTED]") | text.contains("[private]")
    for row in connection.execute(sa.select(messages).where(is_masked)).all():
        detail, identity = row.detail or {}, row.text
        if row.role == "tool" and "output_at" in detail:
            name = detail["tool"]
            identity = name + row.text[len(name) + 2 : detail["output_at"] - 1]
        owner = "" if row.role in ("tool", "plan") else detail.get("subagent", "")
        words = f"{row.role} {owner} {' '.join(identity.split())}"
        digest = hashlib.blake2b(words.encode(), digest_size=6).hexdigest()
        connection.execute(messages.update().where(messages.c.id == row.id).values(digest=digest))
