"""A hit as the agent sees it, and whether the agent has seen it before."""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Literal

from foreword.code.analysis import language_of
from foreword.code.ranking import Hit
from foreword.context.agent import Agent
from foreword.context.turn import Item, Turn
from foreword.text import frames
from foreword.text.cutting import byte_size, cut

# Of the budget, what one piece of code may take.
CODE_SHARE = 0.35
MIN_CODE_BYTES = 200
MAX_SYMBOL_BYTES = 80


def item(turn: Turn, root: Path, hit: Hit, is_shown: bool) -> Item:
    """Code whose very first line is too long becomes a pointer."""
    request, (first, last) = turn.request, hit.lines
    file = f"{root}/{hit.path}"
    name = frames.one_line(file.removeprefix(f"{request.workspace.root}/"))
    room = max(MIN_CODE_BYTES, int(CODE_SHARE * request.settings.max_bytes))
    tier: Literal["code", "pointer"] = "code"
    if is_shown and (kept := _lines_within(hit.text, room)):
        last = min(last, first + len(kept) - 1)
        pieces = [(first, last, content := "\n".join(kept))]
        if hit.signature and byte_size(hit.signature[1]) < MIN_CODE_BYTES:
            pieces.insert(0, (hit.signature[0], hit.signature[0], hit.signature[1]))
        text = "\n".join(
            f"### {name}:{start}-{end} (score: {hit.score:.2f})\n"
            + frames.fenced(request.redact(code), language_of(hit.path))
            for start, end, code in pieces
        )
    else:
        tier, content = "pointer", hit.text
        symbol = cut(frames.one_line(hit.symbol), MAX_SYMBOL_BYTES)
        text = f"- {name}:{first}-{last} {symbol}".rstrip()
    key = f"{tier} {_digest(content)} {_digest(file)} {hit.version} {first} {last}"
    symbols = (hit.symbol,) if hit.symbol else ()
    label = f"{name}:{first}-{last}"
    return Item(tier, key, text, hit.score, label, file, (first, last), symbols, hit.why)


def why_needless(agent: Agent, new: Item, offered: Iterable[Item]) -> str:
    """Empty if the item would tell the agent something new."""
    _, content, file, *_ = new.key.split()
    keys = [*agent.told, *(item.key for item in offered)]
    if any(_repeats(new.key, key) for key in keys if content in key or file in key):
        return "already injected in this session"
    if new.path and new.lines and agent.holds(new.path, new.lines):
        return "the agent has read these lines"
    return ""


def _repeats(new_key: str, old_key: str) -> bool:
    """The same text, or mostly the same lines of an unchanged file. Code repeats no pointer."""
    tier, content, file, version, first, last = new_key.split()
    if not old_key.startswith(("code ", f"{tier} ")):
        return False
    _, old_content, old_file, old_version, low, high = old_key.split()
    shared = min(int(last), int(high)) - max(int(first), int(low)) + 1
    is_mostly = (old_file, old_version) == (file, version) and 2 * shared > int(last) - int(first)
    return old_content == content or is_mostly


def _lines_within(text: str, room: int) -> list[str]:
    kept = []
    for line in text.removesuffix("\n").split("\n"):
        if (room := room - byte_size(line) - 1) < 0:
            break
        kept.append(line)
    return kept


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
