"""The candidates for a question, and every signal's value for each of them."""

import math
from dataclasses import dataclass, field

import numpy as np

from foreword.code.ranking import links, traits
from foreword.code.ranking.corpus import Corpus, Entry
from foreword.code.ranking.episodes import Episodes
from foreword.code.ranking.focus import Attention, Focus
from foreword.code.ranking.matches import Candidates, Floats, relative
from foreword.code.ranking.naming import Naming
from foreword.code.ranking.question import CHATTER, GIT, PERSONAL, Question
from foreword.code.ranking.vectors import Vectors
from foreword.code.ranking.wording import Wording
from foreword.code.snapshot import Snapshot
from foreword.text.embeddings import Vector

# How many candidates each way of finding them gives.
BY_BODY, BY_TEST_BODY, BY_NAMES, BY_TITLE, BY_MEANING = 24, 8, 16, 12, 10
RETRIEVAL_TERMS = 24
SYMBOL_BOOST = 3.0
NAMED_ANCHORS = 4
FAINT = 0.3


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
        vector: Vector | None = None,
        focus: Focus | None = None,
        breadth: int = 0,
    ) -> None:
        corpus = Corpus(sources.snapshot)
        self.question, self.focus = question, focus or Focus()
        self.wording, self.naming = Wording(corpus, question), Naming(corpus, question)
        self.file_count = corpus.size
        self.signals: dict[str, Floats] = {}

        attention = Attention(corpus, self.focus) if self.focus.turn > 1 else None
        self._last_wording = attention.wording if attention else self.wording
        anchors = [*self.focus.anchors, *self.naming.named_files()[:NAMED_ANCHORS]]
        commits = sources.commits.recall(self.wording.emphasis, anchors)
        turns = self.focus.past_turns.recall(self.wording.emphasis, anchors)
        paths = [*self.naming.named_files(), *commits.leaders("like words", "together")]
        paths += turns.leaders("like words", "together", "recent")
        if sources.vectors and vector is not None:
            paths += sources.vectors.nearest(vector, BY_MEANING)
        found = [*corpus.entries(paths), *self._by_words(corpus, breadth)]
        found += attention.candidates() if attention else []
        by_path = {entry.path: entry for entry in found if entry.path not in self.focus.held}
        self.entries = [by_path[path] for path in sorted(by_path)]
        if not self.entries:
            return

        candidates, signals = Candidates(self.entries), self.signals
        signals |= self.wording.signals(candidates) | self.naming.signals(candidates)
        signals |= zip(traits.NAMES, np.array([e.traits for e in self.entries]).T, strict=True)
        signals["tests spoken of"] = signals["test"] * ("test" in question.prose_terms)
        signals["tests wanted"] = signals["test"] * question.wants_tests
        signals["docs wanted"] = signals["prose"] * question.wants_docs
        signals |= links.signals(corpus, candidates, signals)
        signals["commits with like words"] = relative(commits.of("like words", candidates.paths))
        signals["changes together"] = commits.of("together", candidates.paths)
        signals["turns with like words"] = turns.of("like words", candidates.paths)
        signals["recent turns"] = turns.of("recent", candidates.paths)
        if attention:
            signals |= attention.signals(candidates)
        if sources.vectors and vector is not None:
            signals |= sources.vectors.signals(vector, candidates.paths)

    def _by_words(self, corpus: Corpus, breadth: int) -> list[Entry]:
        emphasis, title = self.wording.emphasis, self.question.title_terms
        terms = {term: emphasis[term] for term in self.wording.terms[:RETRIEVAL_TERMS]}
        symbols = self.naming.index_terms(SYMBOL_BOOST)
        found = [
            *corpus.best({"body": terms}, BY_BODY + breadth, "main"),
            *corpus.best({"body": terms}, BY_TEST_BODY + breadth, "test"),
            *corpus.best({"title": terms, "defined": terms, "symbols": symbols}, BY_NAMES),
        ]
        # The rest of a long prompt can drown out its first line.
        if len(emphasis) > RETRIEVAL_TERMS:
            terms = {term: 1.0 for term in emphasis if term in title}
            found += corpus.best({"body": terms, "defined": terms}, BY_TITLE, "main")
        return found

    def wording_for(self, number: int) -> Wording:
        """What finds the lines in a file: the last turn's words, if the prompt's say little."""
        is_faint = self.signals["best chunk"][number] * len(self.wording.terms) < FAINT
        return self._last_wording if is_faint else self.wording

    def situation(self) -> dict[str, float]:
        """What the gate knows of the prompt as a whole."""
        question, signals = self.question, self.signals
        sequence = question.sequence or [""]
        best = {name: float(values.max()) for name, values in signals.items()}
        known = self.wording.known_share
        return {
            "words": math.log1p(question.word_count),
            "one word": float(question.word_count == 1),
            "known terms": math.log1p(len(self.wording.terms)),
            "share known": known,
            "covered by one file": best["words covered"] * known,
            "covered by one chunk": best["best chunk"] * known,
            "has word pairs": best["word pairs"],
            "has file name": best["whole file name"],
            "has definition name": best["definition name"],
            "has symbol": min(best["defines symbol"], 1),
            "has path": best["path named"],
            "has meaning": best.get("meaning of part", 0.0),
            "chatter": sum(term in CHATTER for term in sequence) / len(sequence),
            "personal": sum(term in PERSONAL for term in sequence) / len(sequence),
            "about git": float(not GIT.isdisjoint(sequence[:30])),
            "asks how": float(sequence[0] in ("how", "where", "which", "what")),
            "files": math.log1p(self.file_count),
            "later turn": float(self.focus.turn > 1),
            "files touched": math.log1p(len(self.focus.touched)),
        }
