"""The one line that the user sees, since hosts hide what is injected."""

from foreword.context.turn import Item, Turn
from foreword.history.recording import recorder
from foreword.memory.llm import worker
from foreword.settings.load import HELD_BACK
from foreword.text.cutting import cut
from foreword.text.frames import one_line
from foreword.text.plurals import counted

MAX_NOTICE_BYTES = 200


def notice(turn: Turn, restored: bool, items: list[Item]) -> str:
    if warning := _warning(turn):
        return warning
    if not turn.request.settings.announce:
        return ""
    parts = ["context from earlier"] if restored else []
    parts += [item.label for item in items if item.tier == "code"]
    for tier in ("pointer", "memory"):
        if count := sum(item.tier == tier for item in items):
            parts.append(counted(count, tier))
    return cut(one_line(f"Foreword added {', '.join(parts)}"), MAX_NOTICE_BYTES) if parts else ""


def _warning(turn: Turn) -> str:
    """Once a session, whatever `announce` says."""
    if turn.agent.warned or turn.event.subagent:
        return ""
    request, log = turn.request, turn.request.runtime.log
    if log.standing(recorder.AREA) or any(HELD_BACK in text for text in request.settings_problems):
        trouble = "Foreword is not recording this session."
    elif request.settings.llm.provider != "none" and log.standing(worker.FAULT_AREA):
        trouble = "Foreword's capture with a model is failing."
    else:
        return ""
    turn.agent.warned = True
    return f"{trouble} Run `foreword doctor` for the cause."
