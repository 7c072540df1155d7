"""The code that a prompt is about: shown when confident, pointed to when plausible."""

from hashlib import sha1

from foreword.code import ranking, targets
from foreword.code.analysis import language_of
from foreword.context.turn import Item, Offer, Turn
from foreword.text import frames


def offer(turn: Turn) -> Offer:
    ready, notes = targets.snapshots(turn.request, turn.deadline)
    result = Offer(notes=notes)
    for snapshot in ready:
        hits = ranking.search(turn.request, snapshot, turn.prompt, turn.request.settings.top_k)
        for position, hit in enumerate(hits):
            label = frames.one_line(f"{hit.path}:{hit.lines[0]}-{hit.lines[1]}")
            key = sha1(hit.text.encode(errors="replace")).hexdigest()[:16]
            path = str(snapshot.root / hit.path)
            if position == 0 and hit.score > 0.5:
                code = frames.fenced(turn.request.redact(hit.text), language_of(hit.path))
                text = f"### {label} (score: {hit.score:.2f})\n{code}"
                result.items.append(Item("code", key, text, hit.score, label, path, hit.lines))
            elif hit.score > 0.3:
                text = f"- {label} {hit.symbol}".rstrip()
                result.items.append(Item("pointer", key, text, hit.score, label, path, hit.lines))
    return result
