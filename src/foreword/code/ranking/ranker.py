"""From evidence to an order of files, and from files to hits."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from foreword.code.ranking import lines, model
from foreword.code.ranking.evidence import Evidence, Sources
from foreword.code.ranking.focus import Focus
from foreword.code.ranking.hits import Hit
from foreword.code.ranking.matches import Floats
from foreword.code.ranking.question import Question
from foreword.text.embeddings import Vector
from foreword.text.redaction import MARK
from foreword.text.redaction.blocks import private_keys

# A file that shares no word with a query must be this near to it in meaning.
MIN_COSINE = 0.2
MIN_TOLD_PART = 0.05


class Ranking:
    """The candidates of one snapshot for one question. They are known by number."""

    def __init__(
        self,
        sources: Sources,
        question: Question,
        meaning: Callable[[], Vector | None],
        focus: Focus | None = None,
        breadth: int = 0,
    ) -> None:
        self.snapshot = sources.snapshot
        self._evidence = found = Evidence(sources, question, meaning, focus, breadth)
        self.paths = [entry.path for entry in found.entries]
        self.order: list[int] = []  # best first
        self.on_topic = 0.0
        self.situation: dict[str, float] = {}
        if self.paths:
            weights, situation = model.load("meaning of file" in found.signals), found.situation()
            self.situation = situation
            self._parts = weights.parts(found.signals, situation)
            scores = np.sum(list(self._parts.values()), axis=0)
            self.order = np.argsort(-scores, kind="stable").tolist()
            self.on_topic = weights.on_topic(situation)
            self.chances: list[float] = weights.chances(scores, situation).tolist()

    def is_match(self, number: int) -> bool:
        """Whether the question itself speaks for the file, and not just its standing."""
        signals = self._evidence.signals
        cosine = signals["meaning of part"][number] if "meaning of part" in signals else 0
        by_words = ("words covered", "abbreviated file name", "defines symbol", "path named")
        return bool(cosine >= MIN_COSINE or any(signals[name][number] for name in by_words))

    def hit(self, number: int, max_lines: int) -> Hit | None:
        """None if the file is no longer what was indexed."""
        entry = self._evidence.entries[number]
        if (text := self.snapshot.read(entry.path)) is None:
            return None
        first, last, owner = self._evidence.locate(number, max_lines)
        all_lines = _without_keys(text).split("\n", max(last, owner.last if owner else 0))
        while first < last and not all_lines[first - 1].strip():
            first += 1
        while first < last and not all_lines[last - 1].strip():
            last -= 1
        parts = zip(self._parts, self._advantages[:, number].tolist(), strict=True)
        signature = owner and lines.signature(all_lines, owner)
        return Hit(
            path=entry.path,
            lines=(first, last),
            score=self.chances[number],
            symbol=owner.name if owner else "",
            text="\n".join(all_lines[first - 1 : last]),
            why={name: part for name, part in parts if abs(part) >= MIN_TOLD_PART},
            version=self.snapshot.files[entry.path].hex(),
            signature=signature if signature and signature[0] < first else None,
        )

    @cached_property
    def _advantages(self) -> Floats:
        """Each signal's part, against the average candidate, where there is another."""
        parts = np.array(list(self._parts.values()))
        average = parts.mean(axis=1, keepdims=True) if len(self.paths) > 1 else 0
        return np.asarray((parts - average).round(2))


def _without_keys(text: str) -> str:
    """Redaction could not tell a few lines from the middle of a private key. No line moves."""
    if "PRIVATE KEY" not in text:
        return text
    data = text.encode(errors="replace")
    for start, end in sorted(private_keys(data), reverse=True):
        data = data[:start] + MARK.encode() + b"\n" * data.count(b"\n", start, end) + data[end:]
    return data.decode(errors="replace")
