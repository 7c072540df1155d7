"""Ranking the files of one snapshot for one prompt."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from foreword.code.ranking import calibration, gate, lines, retrieval
from foreword.code.ranking.model import Model, Prediction, load
from foreword.code.ranking.prompt import Prompt
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import Reader
from foreword.code.ranking.signals import features, files, history
from foreword.code.ranking.signals.postings import Candidates
from foreword.code.ranking.signals.session import Session
from foreword.code.ranking.signals.symbols import SymbolMatches, namesakes
from foreword.code.ranking.signals.words import WordMatches
from foreword.code.ranking.sources import Sources
from foreword.text.embeddings import Vector

MAX_NAMED_IN_FOCUS = 4
# A file that shares no word with a prompt must be this near to it in meaning.
MIN_COSINE = 0.2
MATCHING = ("share of words found", "abbreviated file name", "defines symbol", "path in prompt")
# Where a file's best chunk has less than this many of the prompt's terms, the previous turn's words
# choose its lines.
MIN_CHUNK_TERMS = 0.3
SYMBOL_WEIGHT = 1.2  # of a definition that is named outright, beside the words in its name
MIN_REASON = 0.05

NO_SESSION = Session()


@dataclass(frozen=True)
class Hit:
    path: str  # from the root of its tree
    lines: tuple[int, int]  # first and last, counted from 1
    score: float  # from 0 to 1
    symbol: str  # the definition that the lines belong to, or ""; not yet redacted
    text: str  # those lines, fresh from the disk and not yet redacted
    why: dict[str, float] = field(default_factory=dict)  # what each signal added to the rank
    version: str = "-"  # changes with the file's content
    whole: tuple[int, int] | None = None  # the lines of that definition, where it opens above these
    is_weak: bool = False  # a search's nearest result, where nothing matches well


class Ranking:
    """A candidate is known by its position in `paths`. If that is empty, there are no signals."""

    def __init__(
        self,
        sources: Sources,
        prompt: Prompt,
        embed: Callable[[], Vector | None],
        session: Session = NO_SESSION,
        extra: int = 0,
    ) -> None:
        self.snapshot, vectors = sources.snapshot, sources.vectors
        self.reader = reader = Reader(sources.snapshot)
        self.query = query = Query(reader, prompt, session.folder)
        is_follow_up = (session.touched or session.last_answer) and not prompt.stands_alone
        self._last_turn = last_turn = session.last_turn(reader) if is_follow_up else None
        in_focus = [*session.latest, *query.named_files()[:MAX_NAMED_IN_FOCUS]]
        past = history.scores(sources.commits, session.past_turns, query.emphasis, in_focus)

        found = retrieval.by_words(reader, query, session.changed, extra)
        if last_turn:
            found += retrieval.by_session(reader, session, last_turn)
        paths = [*query.named_files(), *(path for s in past.values() for path in s.best())]
        # As late as can be, since the prompt is being embedded meanwhile.
        vector = embed() if vectors else None
        if vectors and vector is not None:
            paths += vectors.nearest(vector, retrieval.BY_MEANING)
        by_path = {file.path: file for file in found}
        by_path |= {file.path: file for file in reader.files(set(paths) - by_path.keys())}
        self.paths = sorted(session.eligible(by_path, query) - namesakes(query, by_path.values()))
        if not self.paths:
            return

        self._candidates = candidates = Candidates([by_path[path] for path in self.paths])
        self._words = WordMatches(query, candidates)
        self._symbols = SymbolMatches(query, candidates)
        self.signals = signals = self._words.signals() | self._symbols.signals()
        signals |= files.kinds(prompt, candidates)
        fit = signals["words in all chunks"] + signals["words in file name"]
        signals |= files.references(reader, candidates, fit)
        signals |= {name: scores.of(self.paths) for name, scores in past.items()}
        signals |= session.signals(candidates, last_turn)
        if vectors and vector is not None:
            signals |= vectors.signals(vector, self.paths)
        self.features = features.of(self._words, signals, reader.size, session, bool(last_turn))

    @property
    def model(self) -> Model:
        return load("meaning of file" in self.signals)

    @cached_property
    def prediction(self) -> Prediction:
        return self.model.predict(self.signals, self.features)

    def judged(self, shift: float = 0) -> list[gate.Candidate]:
        """As the gate sees them, in the order of their rank."""
        prompt = self.query.prompt
        return gate.candidates(self.prediction, self.signals, self.features, prompt, shift)

    def forecast(self) -> calibration.Forecast:
        return calibration.forecast([self.paths[n] for n in self.prediction.order], self.judged())

    def is_match(self, number: int) -> bool:
        """Whether the prompt itself speaks for the file, and not just its kind or its history."""
        cosines = self.signals.get("meaning of best part")
        is_near = cosines is not None and cosines[number] >= MIN_COSINE
        return is_near or any(self.signals[name][number] for name in MATCHING)

    def hit(self, number: int, max_lines: int, score: float) -> Hit | None:
        """None if the file is empty, or no longer what was indexed."""
        path, prediction = self.paths[number], self.prediction
        if not (text := self.snapshot.read(path)):
            return None
        place = self.locate(number, max_lines)
        excerpt, owner = lines.excerpt(text, place), place.owner
        contributions = prediction.contributions[:, number].round(2).tolist()
        reasons = zip(prediction.names, contributions, strict=True)
        return Hit(
            path=path,
            lines=excerpt.lines,
            score=score,
            symbol=owner.name if owner else "",
            text=excerpt.text,
            why={name: value for name, value in reasons if abs(value) >= MIN_REASON},
            version=self.snapshot.files[path].hex(),
            whole=(owner.head, owner.last) if owner and owner.head < excerpt.lines[0] else None,
        )

    def locate(self, number: int, max_lines: int) -> lines.Place:
        candidates, query = self._candidates, self.query
        growing = (kind for kind in query.prompt.wanted_kinds if kind.grows_at_top)
        if query.prompt.wants_to_add and any(k.path.search(self.paths[number]) for k in growing):
            return lines.top(candidates.files[number], max_lines)
        found_terms = self.signals["words in best chunk"][number] * len(query.terms)
        words = self._last_words if found_terms < MIN_CHUNK_TERMS else self._words
        chunks = candidates.chunks.of_file(words.by_chunk, number)
        of_file = partial(candidates.definitions.of_file, number=number)
        names = of_file(words.by_definition) + SYMBOL_WEIGHT * of_file(self._symbols.by_definition)
        mention = query.frames.get(self.paths[number])
        return lines.locate(candidates.files[number], chunks, names, mention, max_lines)

    @cached_property
    def _last_words(self) -> WordMatches:
        return WordMatches(self._last_turn, self._candidates) if self._last_turn else self._words
