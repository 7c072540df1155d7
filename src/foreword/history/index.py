"""The index of everything that was said and done."""

from typing import Any

from sqlalchemy import Select, select

from foreword.core.request import Request
from foreword.search.live import LiveIndex
from foreword.search.source import Source
from foreword.storage.tables.history import messages, sessions
from foreword.text.embeddings import Embedder

SPOKEN = ("user", "assistant")
# Machine output is most of the text, and is looked for by its exact words.
OUTPUT = frozenset({"tool", "notice"})


def _searchable() -> Select[Any]:
    message = messages.c
    return (
        select(
            message.id,
            message.text,
            sessions.c.project_id,
            message.session_id,
            message.role,
            message.time,
        )
        .join_from(messages, sessions)
        .where(message.role != "event")
    )


class HistoryIndex(LiveIndex):
    """A row's scope is its project's id, its group the session's id, and its kind the role."""

    SOURCE = Source("history", _searchable, output_kinds=OUTPUT)

    def embedder(self, request: Request) -> Embedder | None:
        return self._model.loaded(request)
