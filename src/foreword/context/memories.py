"""What was decided earlier, as the lines of `<relevant-memories>`."""

import os
import re
import time

from foreword.context.memory_items import of_memory
from foreword.context.turn import Item, Offer, Turn
from foreword.history import projects
from foreword.memory import remote
from foreword.memory.recall.selection import Asking, CodeName, Note, Selection
from foreword.memory.records import fingerprint
from foreword.memory.relevance import MAX_PROMPT_CHARS
from foreword.text.frames import one_line

MAX_CODE_ITEMS = 3

# A plain word such as `run` names too many things, and so does `__init__`.
_DISTINCTIVE_NAME = re.compile(r"(?!__\w+__).*(?:\w[_.]\w|[a-z][A-Z])")


class LookUp:
    """Making one starts the search of the remote store, and `offer` takes in its answer."""

    def __init__(self, turn: Turn) -> None:
        request, event, self._turn = turn.request, turn.event, turn
        project = projects.find(request)
        repository = project.key if project else request.workspace.remote
        self._from_remote = remote.begin(request, turn.prompt, repository, turn.deadline)
        # A subagent has none of its session's context.
        session = None if event.subagent else (event.host, event.session)
        prompt = turn.prompt[:MAX_PROMPT_CHARS]
        asking = Asking(prompt, session, turn.agent.compacted_at, turn.explain)
        self._selection = Selection(request, asking)

    def offer(self, code: list[Item]) -> Offer:
        """What was decided about the `code` that the prompt led to counts too."""
        notes = self._selection.notes(_names_in(code), self._from_remote)
        items = [_item(note) for note in notes if not note.objection]
        offer = Offer([item for item in items if item.key not in self._turn.agent.told])
        if self._turn.explain:
            offer.passed_over = [(_item(note), note.objection) for note in notes if note.objection]
        return offer


def _item(note: Note) -> Item:
    if note.memory:
        return of_memory(note.memory, note.verdict.why, note.verdict.score, note.text)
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
