"""The candidates for a question, and every signal's value for each of them."""

import math
from dataclasses import dataclass

import numpy as np

from foreword.code.ranking import traits
from foreword.code.ranking.corpus import Corpus, Entry
from foreword.code.ranking.matches import Floats
from foreword.code.ranking.naming import Naming
from foreword.code.ranking.question import Question
from foreword.code.ranking.wording import Wording
from foreword.code.snapshot import Snapshot

BY_BODY, BY_NAMES = 30, 20
RETRIEVAL_TERMS = 24
SYMBOL_BOOST = 3.0


@dataclass(frozen=True)
class Evidence:
    entries: list[Entry]
    signals: dict[str, Floats]  # a value for each entry
    wording: Wording
    naming: Naming


def gather(snapshot: Snapshot, question: Question, breadth: int = 0) -> Evidence:
    corpus = Corpus(snapshot)
    wording, naming = Wording(corpus, question), Naming(corpus, question)
    terms = {term: wording.emphasis[term] for term in wording.terms[:RETRIEVAL_TERMS]}
    symbols = {name: SYMBOL_BOOST * weight for name, weight in naming.symbols.items()}
    found = [
        *corpus.entries(naming.named_files()),
        *corpus.best({"body": terms}, BY_BODY + breadth),
        *corpus.best({"title": terms, "defined": terms, "symbols": symbols}, BY_NAMES),
    ]
    entries = sorted({entry.path: entry for entry in found}.values(), key=lambda e: e.path)
    if not entries:
        return Evidence([], {}, wording, naming)
    signals = wording.signals(entries, wording.matches(entries)) | naming.signals(entries)
    signals |= zip(traits.NAMES, np.array([entry.traits for entry in entries]).T, strict=True)
    signals["imported by"] = np.array(
        [math.log1p(corpus.count("imports", e.name)) for e in entries]
    )
    return Evidence(entries, signals, wording, naming)
