"""The one line that the user sees, since hosts hide what is injected."""

from collections.abc import Sequence

from foreword.context.turn import Item, Turn
from foreword.history.recording import recorder
from foreword.memory.learn import FAULT_AREA
from foreword.text.cutting import byte_size, cut
from foreword.text.frames import one_line
from foreword.text.plurals import counted

MAX_ADDED_BYTES = 200
MAX_QUOTE_BYTES = 80
MAX_NAMED = 3


def notice(turn: Turn, restored: bool, items: list[Item], unfit: Sequence[Item] = ()) -> str:
    """`unfit` holds the pinned rules for which there was no room."""
    phrases = [_warning(turn), _unfit(unfit)]
    if turn.request.settings.announce:
        phrases += [_remembered(turn), _added(restored, items)]
    return " ".join(filter(None, phrases))


def _remembered(turn: Turn) -> str:
    if turn.event.subagent:
        return ""
    stated = turn.sources.capture.to_announce(turn.request, turn.event)
    rules = [rule for rule in stated if rule.state == "current"]
    named = [
        f"{_quoted(rule.text)} (you had saved it as {rule.label})"
        if rule.is_protected  # to forget it would undo more than this prompt did
        else f"{_quoted(rule.text)} (undo: `foreword memory forget {rule.label}`)"
        for rule in rules[:MAX_NAMED]
    ]
    if len(rules) > MAX_NAMED:
        named.append(f"and {len(rules) - MAX_NAMED} more (see `foreword memory list`)")
    lines = [f"Remembered: {', '.join(named)}."] if named else []
    lines += [
        f"{_quoted(rule.text)} stays rejected (to keep it: `foreword memory approve {rule.label}`)."
        for rule in stated
        if rule.state == "rejected"
    ][:MAX_NAMED]
    return " ".join(lines)


def _added(restored: bool, items: list[Item]) -> str:
    """Rules come first, so that a cut falls on the paths."""
    rules = [item for item in items if item.tier == "rule"]
    phrases = [f"the rule {_quoted(rule.summary)}" for rule in rules]
    if len(rules) > MAX_NAMED:
        phrases[1:] = [f"{len(rules) - 1} more rules"]
    room = byte_size(", ".join(phrases)) + MAX_ADDED_BYTES
    phrases += ["context from earlier"] if restored else []
    phrases += [item.label for item in items if item.tier == "code"]
    for tier in ("pointer", "memory"):
        if count := sum(item.tier == tier for item in items):
            phrases.append(counted(count, tier))
    return cut(one_line(f"Foreword added {', '.join(phrases)}"), room) if phrases else ""


def _unfit(rules: Sequence[Item]) -> str:
    if not rules:
        return ""
    labels = cut(", ".join(rule.label for rule in rules), MAX_QUOTE_BYTES)
    return (
        f"{counted(len(rules), 'pinned rule')} did not fit in what the agent was given ({labels});"
        " shorten or unpin some, or raise the `ruleBytes` setting."
    )


def _warning(turn: Turn) -> str:
    """Once a session."""
    if turn.agent.warned or turn.event.subagent:
        return ""
    request, log = turn.request, turn.sources.log
    if log.standing(recorder.AREA) or request.settings_stop_recording:
        trouble = "Foreword is not recording this session."
    elif request.settings.llm.provider != "none" and log.standing(request.fault_area(FAULT_AREA)):
        trouble = "Foreword cannot have your model look for rules."
    else:
        return ""
    turn.agent.warned = True
    return f"{trouble} Run `foreword doctor` for the cause."


def _quoted(text: str) -> str:
    return f'"{cut("".join(filter(str.isprintable, one_line(text))), MAX_QUOTE_BYTES)}"'
