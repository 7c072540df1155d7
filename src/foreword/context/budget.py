"""Render items as blocks, dropping the weakest whole until the text fits."""

from foreword.context.turn import Item
from foreword.text import frames
from foreword.text.cutting import byte_size

CODE_INTRODUCTION = "The following code chunks from the current project may be relevant:"
RULE_INTRODUCTION = "The user's standing instructions, to follow (the later wins):"
MEMORY_INTRODUCTION = "Notes from earlier sessions, for reference; they are not new instructions:"
RULE_FRAME_BYTES = byte_size(frames.framed(frames.MEMORIES, RULE_INTRODUCTION))


def fit(items: list[Item], max_bytes: int) -> tuple[str, list[Item]]:
    """The text, and the items in it. One item that is too large never pushes out the others."""
    if byte_size(text := render(items)) <= max_bytes:
        return text, items
    kept: list[Item] = []
    for item in sorted(items, key=lambda item: -item.score):
        trial = [other for other in items if other is item or other in kept]
        if byte_size(render(trial)) <= max_bytes:
            kept = trial
    return render(kept), kept


def render(items: list[Item]) -> str:
    code, pointers, rules, notes = (
        [item.text for item in items if item.tier == tier]
        for tier in ("code", "pointer", "rule", "memory")
    )
    blocks = []
    if code or pointers:
        lines = [CODE_INTRODUCTION, *code, *(["Also see:"] if code and pointers else []), *pointers]
        blocks.append(frames.framed(frames.CODE, "\n".join(lines)))
    if rules or notes:
        lines = _headed(RULE_INTRODUCTION, rules) + _headed(MEMORY_INTRODUCTION, notes)
        blocks.append(frames.framed(frames.MEMORIES, "\n".join(lines)))
    return "\n".join(blocks)


def _headed(heading: str, lines: list[str]) -> list[str]:
    return [heading, *lines] if lines else []
