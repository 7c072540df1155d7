"""An issue as `bd` prints it. Empty fields are left out, and unknown ones are ignored."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from foreword.core.request import Request

TRACE_LABEL = "trace"
PARENT_LINK = "parent-child"
# In the notes of the traces that Foreword wrote.
OUR_SOURCE = "foreword"


class Dependency(Struct):
    issue_id: str = ""
    depends_on_id: str = ""
    type: str = ""


class Issue(Struct, omit_defaults=True):
    id: str
    title: str
    status: str
    priority: int | None = None  # 0 is the highest
    issue_type: str = ""
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    close_reason: str = ""
    labels: list[str] = []
    dependencies: list[Dependency] = []
    created_at: datetime | None = None
    updated_at: datetime | None = None
    closed_at: datetime | None = None

    @property
    def is_trace(self) -> bool:
        """People use the label too, so the notes must agree."""
        return TRACE_LABEL in self.labels and '"trace_kind"' in self.notes

    @property
    def parent(self) -> str | None:
        return next((d.depends_on_id for d in self.dependencies if d.type == PARENT_LINK), None)

    @property
    def details(self) -> list[str]:
        texts = (self.description, self.design, self.acceptance_criteria, self.notes)
        return list(filter(None, (*texts, self.close_reason)))


class Trace(Struct, omit_defaults=True):
    """The `notes` of a trace, as ContextWeave writes them."""

    trace_kind: str  # prompt, tool_call, tool_result, final or intermediate
    prompt_seq: int | None
    session_id: str | None
    timestamp: Any
    snippet: str
    truncated: bool
    step_seq: int | None = None
    tool_name: str | None = None
    error: Any = None
    interrupted: bool = False
    interruption_reason: str | None = None
    source: str = ""


def trace_of(issue: Issue) -> Trace | None:
    if not issue.is_trace:
        return None
    absent = dict.fromkeys(("prompt_seq", "session_id", "timestamp"))
    try:
        notes = absent | {"snippet": "", "truncated": False} | msgspec.json.decode(issue.notes)
        return msgspec.convert(notes, Trace)
    except (msgspec.DecodeError, TypeError):
        return None


def redacted(request: Request, issue: Issue) -> Issue:
    fields = ("title", "description", "design", "acceptance_criteria", "notes", "close_reason")
    texts = {name: request.redact(getattr(issue, name)) for name in fields}
    return msgspec.structs.replace(issue, labels=list(map(request.redact, issue.labels)), **texts)
