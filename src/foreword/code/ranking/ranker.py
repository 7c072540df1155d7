"""Ranking the files of one snapshot for one prompt."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from foreword.code.ranking import lines, model, retrieval
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.signals import features, files, history
from foreword.code.ranking.signals.postings import Candidates
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.signals.symbols import SymbolMatches
from foreword.code.ranking.signals.words import WordMatches
from foreword.code.ranking.sources import Sources
from foreword.text.embeddings import Vector

NAMED_IN_HAND = 4
# A file that shares no word with a prompt must be this near to it in meaning.
MIN_COSINE = 0.2
MATCHING = ("share of words found", "abbreviated file name", "defines symbol", "path in prompt")
FAINT = 0.3  # a best chunk with less than this many of the prompt's terms
SYMBOL_WEIGHT = 0.8  # of a definition that is named outright, beside the words in its name
MIN_REASON = 0.05

NO_SESSION = Session()


@dataclass(frozen=True)
class Hit:
    path: str  # from the root of its tree
    lines: tuple[int, int]  # first and last, counted from 1
    score: float  # from 0 to 1
    symbol: str  # the definition that the lines belong to, or ""
    text: str  # those lines, fresh from the disk and not yet redacted
    why: dict[str, float] = field(default_factory=dict)  # each signal's part in the score
    version: str = "-"  # changes with the file's content
    # The number and text of the line that opens the definition, where that is above `lines`.
    signature: tuple[int, str] | None = None


class Ranking:
    """A candidate is known by its position in `paths`. With none, only `paths` may be used."""

    def __init__(
        self,
        sources: Sources,
        prompt: Prompt,
        embed: Callable[[], Vector | None],
        session: Session = NO_SESSION,
        extra: int = 0,
    ) -> None:
        self.snapshot, vectors = sources.snapshot, sources.vectors
        reader = Reader(sources.snapshot)
        self._query = query = Query(reader, prompt)
        is_follow_up = (session.touched or session.last_answer) and not prompt.stands_alone
        last_turn = session.last_turn(reader) if is_follow_up else None
        in_hand = [*session.latest, *query.named_files()[:NAMED_IN_HAND]]
        past = history.scores(sources.commits, session.past_turns, query.emphasis, in_hand)

        found = retrieval.by_words(reader, query, extra)
        if last_turn:
            found += retrieval.by_session(reader, session, last_turn)
        paths = [*query.named_files(), *(path for s in past.values() for path in s.best())]
        # As late as can be, since the prompt is being embedded meanwhile.
        vector = embed() if vectors else None
        if vectors and vector is not None:
            paths += vectors.nearest(vector, retrieval.BY_MEANING)
        by_path = {file.path: file for file in found}
        by_path |= {file.path: file for file in reader.files(set(paths) - by_path.keys())}
        self.paths = sorted(by_path.keys() - session.held)
        if not self.paths:
            return

        self._candidates = candidates = Candidates([by_path[path] for path in self.paths])
        self._words = self._last_words = WordMatches(query, candidates)
        self._symbols = SymbolMatches(query, candidates)
        self.signals = signals = self._words.signals() | self._symbols.signals()
        signals |= files.kinds(prompt, candidates)
        fit = signals["words in all chunks"] + signals["words in file name"]
        signals |= files.references(reader, candidates, fit)
        signals |= {name: scores.of(self.paths) for name, scores in past.items()}
        if last_turn:
            self._last_words = WordMatches(last_turn, candidates)
            signals |= session.signals(candidates, self._last_words)
        if vectors and vector is not None:
            signals |= vectors.signals(vector, self.paths)
        followed = session if last_turn else None
        self.features = features.of(self._words, signals, reader.size, followed)

    @cached_property
    def prediction(self) -> model.Prediction:
        return model.load("meaning of file" in self.signals).predict(self.signals, self.features)

    def is_match(self, number: int) -> bool:
        """Whether the prompt itself speaks for the file, and not just its kind or its history."""
        cosines = self.signals.get("meaning of best part")
        is_near = cosines is not None and cosines[number] >= MIN_COSINE
        return is_near or any(self.signals[name][number] for name in MATCHING)

    def hit(self, number: int, max_lines: int) -> Hit | None:
        """None if the file is empty, or no longer what was indexed."""
        path, prediction = self.paths[number], self.prediction
        if not (text := self.snapshot.read(path)):
            return None
        place = self.locate(number, max_lines)
        excerpt = lines.excerpt(text, place)
        parts = zip(prediction.names, prediction.parts[:, number].round(2).tolist(), strict=True)
        return Hit(
            path=path,
            lines=excerpt.lines,
            score=prediction.chances[number],
            symbol=place.owner.name if place.owner else "",
            text=excerpt.text,
            why={name: part for name, part in parts if abs(part) >= MIN_REASON},
            version=self.snapshot.files[path].hex(),
            signature=excerpt.signature,
        )

    def locate(self, number: int, max_lines: int) -> lines.Place:
        """By the last turn's words, where the prompt's say little of the file."""
        candidates, query = self._candidates, self._query
        is_faint = self.signals["words in best chunk"][number] * len(query.terms) < FAINT
        words = self._last_words if is_faint else self._words
        chunks = candidates.chunks.of_file(words.by_chunk, number)
        of_file = partial(candidates.definitions.of_file, number=number)
        names = of_file(words.by_definition) + SYMBOL_WEIGHT * of_file(self._symbols.by_definition)
        mention = query.frames.get(self.paths[number])
        return lines.locate(candidates.files[number], chunks, names, mention, max_lines)
