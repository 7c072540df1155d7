"""The candidates for a question, and every signal's value for each of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking import lines, links, situation, traits
from foreword.code.ranking.corpus import Corpus, Entry
from foreword.code.ranking.episodes import Episodes
from foreword.code.ranking.focus import Attention, Focus
from foreword.code.ranking.matches import Candidates, Floats, relative
from foreword.code.ranking.naming import Naming
from foreword.code.ranking.question import Question
from foreword.code.ranking.vectors import Vectors
from foreword.code.ranking.wording import WordFit, Wording
from foreword.text.embeddings import Vector

# How many candidates each way of finding them gives.
BY_BODY, BY_TEST_BODY, BY_NAMES, BY_TITLE, BY_MEANING = 16, 4, 12, 12, 9
LONG_BREADTH = 10  # more for a long prompt, whose best files are less sure
RETRIEVAL_TERMS = 24
SYMBOL_BOOST = 3.0
NAMED_ANCHORS = 4
FAINT = 0.3  # a best chunk with less than this many of the prompt's terms


@dataclass(frozen=True)
class Sources:
    snapshot: Snapshot
    commits: Episodes = field(default_factory=Episodes)
    vectors: Vectors | None = None


class Evidence:
    def __init__(
        self,
        sources: Sources,
        question: Question,
        meaning: Callable[[], Vector | None] = lambda: None,
        focus: Focus | None = None,
        breadth: int = 0,
    ) -> None:
        corpus = Corpus(sources.snapshot)
        self.question, self.focus = question, focus or Focus()
        self.wording, self.naming = Wording(corpus, question), Naming(corpus, question)
        self._file_count = corpus.size
        has_worked = bool(self.focus.touched or self.focus.last_answer)
        self._follows_up = has_worked and not question.stands_alone
        self.signals: dict[str, Floats] = {}

        attention = Attention(corpus, self.focus) if self._follows_up else None
        anchors = [*self.focus.anchors, *self.naming.named_files()[:NAMED_ANCHORS]]
        commits = sources.commits.recall(self.wording.emphasis, anchors)
        turns = self.focus.past_turns.recall(self.wording.emphasis, anchors)
        paths = [*self.naming.named_files(), *commits.leaders("like words", "together")]
        paths += turns.leaders("like words", "together", "recent")
        found = self._by_words(corpus, breadth) + (attention.candidates() if attention else [])
        # As late as can be, since the question's vector is being made meanwhile.
        vector = meaning() if sources.vectors else None
        if sources.vectors and vector is not None:
            paths += sources.vectors.nearest(vector, BY_MEANING)
        found += corpus.entries(paths)
        by_path = {entry.path: entry for entry in found if entry.path not in self.focus.held}
        self.entries = [by_path[path] for path in sorted(by_path)]
        if not self.entries:
            return

        self._candidates = candidates = Candidates(self.entries)
        self._fit = self._last_fit = WordFit(self.wording, candidates)
        signals = self.signals = self._fit.signals() | self.naming.signals(candidates)
        signals |= zip(traits.NAMES, np.array([e.traits for e in self.entries]).T, strict=True)
        signals["tests spoken of"] = signals["test"] * ("test" in question.prose_terms)
        signals["test, for a bug report"] = signals["test"] * question.reports_bug
        signals["tests wanted"] = signals["test"] * question.wants_tests
        signals["docs wanted"] = signals["prose"] * question.wants_docs
        signals |= links.signals(corpus, candidates, signals)
        signals["commits with like words"] = relative(commits.of("like words", candidates.paths))
        signals["changes together"] = commits.of("together", candidates.paths)
        signals["turns with like words"] = turns.of("like words", candidates.paths)
        signals["recent turns"] = turns.of("recent", candidates.paths)
        if attention:
            self._last_fit = WordFit(attention.wording, candidates)
            signals |= attention.signals(candidates, self._last_fit)
        if sources.vectors and vector is not None:
            signals |= sources.vectors.signals(vector, candidates.paths)

    def _by_words(self, corpus: Corpus, breadth: int) -> list[Entry]:
        emphasis, title = self.wording.emphasis, self.question.title_terms
        terms = {term: emphasis[term] for term in self.wording.terms[:RETRIEVAL_TERMS]}
        is_long = len(emphasis) > RETRIEVAL_TERMS
        breadth += LONG_BREADTH * is_long
        symbols = self.naming.index_terms(SYMBOL_BOOST)
        found = [
            *corpus.best({"body": terms}, BY_BODY + breadth, "main"),
            *corpus.best({"body": terms}, BY_TEST_BODY + breadth // 2, "test"),
            *corpus.best(
                {"title": terms, "defined": terms, "symbols": symbols}, BY_NAMES + breadth
            ),
        ]
        # The rest of a long prompt can drown out its first line.
        if is_long:
            terms = {term: 1.0 for term in emphasis if term in title}
            found += corpus.best({"body": terms, "defined": terms}, BY_TITLE, "main")
        return found

    def locate(self, number: int, max_lines: int) -> lines.Place:
        """By the last turn's words, where the prompt's say little of the file."""
        entry, candidates = self.entries[number], self._candidates
        is_faint = self.signals["best chunk"][number] * len(self.wording.terms) < FAINT
        fit = self._last_fit if is_faint else self._fit
        clues = lines.Clues(
            candidates.chunks.of_file(fit.by_chunk, number),
            candidates.definitions.of_file(fit.by_definition, number),
            candidates.definitions.of_file(self._symbol_scores, number),
            self.naming.places.get(entry.path),
        )
        return lines.locate(entry, clues, max_lines)

    @cached_property
    def _symbol_scores(self) -> Floats:
        return self.naming.definition_scores(self._candidates)

    def situation(self) -> dict[str, float]:
        touched = len(self.focus.touched) if self._follows_up else None
        return situation.describe(self.wording, self.signals, self._file_count, touched)
