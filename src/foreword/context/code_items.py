"""A hit as the agent sees it, and whether the agent has seen it before."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from foreword.code.analysis import language_of
from foreword.code.ranking.ranker import Hit
from foreword.code.ranking.uses import Uses
from foreword.context.agent import Agent, CodeSpan, digest
from foreword.context.turn import Item, Turn
from foreword.text import frames
from foreword.text.cutting import byte_size, cut

# Of the budget, what one piece of code may take.
CODE_SHARE = 0.35
MIN_CODE_BYTES = 200
MAX_SYMBOL_BYTES = 80
QUOTED_USES = 6  # in one file
USES_SCORE, USES_REASON = 0.5, {"uses a named symbol": 1.0}
ALREADY_INJECTED = "already injected in this session"


def item(turn: Turn, root: Path, hit: Hit, is_shown: bool) -> Item:
    """Code whose very first line is too long becomes a pointer."""
    request, (first, last) = turn.request, hit.lines
    file = f"{root}/{hit.path}"
    name, symbol = _name(turn, file), _brief(turn, hit.symbol)
    room = max(MIN_CODE_BYTES, int(CODE_SHARE * request.settings.max_bytes))
    tier: Literal["code", "pointer"] = "code"
    if is_shown and (kept := _lines_within(hit.text, room)):
        last, content = min(last, first + len(kept) - 1), "\n".join(kept)
        code = frames.fenced(request.redact(content), language_of(hit.path))
        text = f"### {name}:{first}-{last} (score: {hit.score:.2f})\n{code}"
        if hit.whole:
            text += f"\nThat is a part of {symbol}, lines {hit.whole[0]}-{hit.whole[1]}."
    else:
        tier, content = "pointer", hit.text
        text = f"- {name}:{first}-{last} {symbol}".rstrip()
    span = CodeSpan(tier == "code", digest(content), digest(file), str(hit.version), first, last)
    symbols = (symbol,) if symbol else ()
    label = f"{name}:{first}-{last}"
    return Item(tier, span.text, text, hit.score, label, file, span, symbols, hit.why)


def uses_item(turn: Turn, root: Path, uses: Uses, given: Iterable[Item]) -> Item | None:
    """A pointer to each line, unless the code that is `given` has it."""
    file = f"{root}/{uses.path}"
    shown = [item.span for item in given if item.span and item.span.is_shown and item.path == file]
    lines = [(n, line) for n, line in uses.lines if not any(s.first <= n <= s.last for s in shown)]
    if not lines:
        return None
    name, quoted, rest = _name(turn, file), lines[:QUOTED_USES], lines[QUOTED_USES:]
    text = "\n".join(f"- {name}:{n}-{n} {_brief(turn, line.strip())}" for n, line in quoted)
    if rest:
        text += " (and lines " + cut(", ".join(str(n) for n, _ in rest), MAX_SYMBOL_BYTES) + ")"
    label = f"{name}:{lines[0][0]}-{lines[-1][0]}"
    return Item("pointer", digest(text), text, USES_SCORE, label, file, why=USES_REASON)


def why_needless(agent: Agent, new: Item, offered: Iterable[Item]) -> str:
    """Empty if the item would tell the agent something new."""
    if (span := new.span) is None:
        is_known = new.key in agent.injected or any(item.key == new.key for item in offered)
        return ALREADY_INJECTED if is_known else ""
    if any(
        map(span.repeats, [*agent.injected_code, *(item.span for item in offered if item.span)])
    ):
        return ALREADY_INJECTED
    if new.path and agent.has_seen(new.path, (span.first, span.last)):
        return "the agent has read these lines"
    return ""


def _name(turn: Turn, file: str) -> str:
    return frames.one_line(file.removeprefix(f"{turn.request.workspace.root}/"))


def _brief(turn: Turn, text: str) -> str:
    return cut(frames.one_line(turn.request.redact(text)), MAX_SYMBOL_BYTES)


def _lines_within(text: str, room: int) -> list[str]:
    kept = []
    for line in text.removesuffix("\n").split("\n"):
        if (room := room - byte_size(line) - 1) < 0:
            break
        kept.append(line)
    return kept
