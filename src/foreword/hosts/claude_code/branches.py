"""Finding rewinds, which have no record of their own.

Each record names its parent. After a rewind the next prompt hangs from an earlier record, which
already has a prompt below it. Attachments and the like may stand between, on either branch.
"""

import math
from contextlib import suppress
from pathlib import Path

import msgspec

from foreword.core.events import Kind, Rewind
from foreword.hosts.claude_code.origin import classify
from foreword.hosts.claude_code.records import Record
from foreword.hosts.common import jsonl
from foreword.hosts.common.fields import seconds
from foreword.hosts.common.parser import State

_COMMANDS = ("<command-name>", "<local-command-caveat>", "<bash-input>")


class BranchState(State):
    last: str = ""  # the id of the record before
    last_had_parent: bool = False
    # Where the chain of parents last broke: the record that it goes on from, and the offset.
    branch: tuple[str | None, int] | None = None


def undone_by(record: Record, state: BranchState, path: Path, offset: int) -> Rewind | None:
    """Call this for each record, in order."""
    if not record.uuid or record.is_sidechain or record.parent_uuid is msgspec.UNSET:
        return None
    parent = record.parent_uuid
    if parent != (state.last or None):
        # A compaction has no parent either, and some writers give none to any record.
        is_branch = parent or (state.last_had_parent and _opens_turn(record))
        state.branch = (parent or None, offset) if is_branch else None
    state.last, state.last_had_parent = record.uuid, bool(parent)
    if not state.branch or not (_is_work(record) or _opens_turn(record)):
        return None
    (parent, end), state.branch = state.branch, None
    if _is_work(record) or not (first := _first_turn_below(parent, path, end)):
        return None
    if any(old.get("uuid") == record.uuid for old in jsonl.records_with(path, record.uuid, end)):
        return None  # a resumed session may write old records again
    return Rewind(first.uuid or "", seconds(first.timestamp, math.inf))


def _first_turn_below(parent: str | None, path: Path, end: int) -> Record | None:
    reached = {parent}
    for found in jsonl.records_from(path, parent or "parentUuid", end):
        with suppress(msgspec.ValidationError):
            record = msgspec.convert(found, Record)
            if record.parent_uuid in reached and record.uuid and not record.is_sidechain:
                if _opens_turn(record):
                    return record
                if not _is_work(record):
                    reached.add(record.uuid)
    return None


def _is_work(record: Record) -> bool:
    return record.type == "assistant" or any(b.type == "tool_result" for b in record.blocks)


def _opens_turn(record: Record) -> bool:
    """A prompt or a command of the user's, and not a notification or an interruption."""
    if record.type != "user" or record.is_compact_summary or not record.text or _is_work(record):
        return False
    is_prompt = not record.is_meta and classify(record.text, record.source)[0] is Kind.PROMPT
    return is_prompt or record.text.startswith(_COMMANDS)
