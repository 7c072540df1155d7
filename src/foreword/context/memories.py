"""What was decided earlier, as the lines of `<relevant-memories>`."""

import os
import re
import time
from collections.abc import Callable

from foreword.context.turn import Item, Offer, Turn
from foreword.history import projects
from foreword.memory import remote
from foreword.memory.recall import selection
from foreword.memory.recall.selection import Asking, CodeName, Note, Selection
from foreword.memory.records import fingerprint
from foreword.memory.relevance import MAX_PROMPT_CHARS
from foreword.text.cutting import byte_size
from foreword.text.frames import one_line

PINNED_BYTES = 2000
MAX_CODE_ITEMS = 3

# A plain word such as `run` names too many things, and so does `__init__`.
_DISTINCTIVE_NAME = re.compile(r"(?!__\w+__).*(?:\w[_.]\w|[a-z][A-Z])")


def begin(turn: Turn) -> Callable[[list[Item]], Offer]:
    """Called before code is ranked, so that the remote store and the model work meanwhile.

    What it returns is called with the code items that the prompt led to.
    """
    request, event = turn.request, turn.event
    project = projects.find(request)
    repository = project.key if project else request.workspace.remote
    from_remote = remote.begin(request, turn.prompt, repository, turn.deadline)
    # A subagent has none of its session's context.
    session = None if event.subagent else (event.host, event.session)
    asking = Asking(turn.prompt[:MAX_PROMPT_CHARS], session, turn.agent.compacted_at, turn.explain)
    chooser = Selection(request, asking)

    def finish(code: list[Item]) -> Offer:
        notes = chooser.notes(_names_in(code), from_remote)
        offer = Offer([_item(note) for note in notes if not note.objection])
        if turn.explain:
            offer.passed_over = [(_item(n), n.objection) for n in notes if n.objection]
        return offer

    return finish


def pinned(turn: Turn) -> list[Item]:
    """The standing rules that fit their budget. The rest are recalled like any memory."""
    items, room = [], min(PINNED_BYTES, turn.request.settings.max_bytes // 2)
    for item in map(_item, selection.standing(turn.request)):
        if byte_size(item.text) <= room:
            items.append(item)
            room -= byte_size(item.text)
    return items


def _item(note: Note) -> Item:
    date = time.strftime("%Y-%m-%d", time.localtime(note.time))
    label = one_line(note.label)
    speaker = f", {note.speaker}" if note.speaker else ""
    line = f"- {date} ({label}{speaker}) {one_line(note.text)}"
    key = fingerprint(note.text)[:16]
    return Item("memory", key, line, note.verdict.score, label, why=note.verdict.why)


def _names_in(code: list[Item]) -> list[CodeName]:
    """The files and symbols that the prompt led to."""
    best = code[:MAX_CODE_ITEMS]
    names = [CodeName(*reversed(os.path.split(item.path))) for item in best if item.path]
    names += [CodeName(part) for item in best for name in item.symbols for part in name.split(".")]
    return [name for name in dict.fromkeys(names) if _DISTINCTIVE_NAME.match(name.word)]
