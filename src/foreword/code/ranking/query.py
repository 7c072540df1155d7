"""A prompt as one index knows it: weighted terms, defined symbols and existing paths."""

import math
from posixpath import join, normpath

import numpy as np

from foreword.code.analysis.records import symbol_term
from foreword.code.ranking.prompt import Mention, Prompt
from foreword.code.ranking.reader import MAX_NAMESAKES, Reader
from foreword.code.ranking.signals import TINY, shares

MAX_TERMS = 60
TITLE_EMPHASIS = 3.0
COMPOUND_EMPHASIS = 1.5
MAX_PATHS = 60
EDGE_FILES = 10


class Query:
    def __init__(
        self, reader: Reader, prompt: Prompt, folder: str = "", max_terms: int = MAX_TERMS
    ) -> None:
        """Relative paths start at `folder`, where they lead to a file from there."""
        self.prompt, self.folder = prompt, folder
        emphasis = {
            term: value * (TITLE_EMPHASIS if term in prompt.title_terms else 1)
            for term, value in prompt.terms.items()
        }
        counts = {term: reader.count("body", term) for term in [*emphasis, *prompt.compounds]}
        self.unknown = [term for term in emphasis if not counts[term]]
        missed = sum(emphasis[term] for term in self.unknown)
        self.known_share = 1 - (missed + TINY) / (sum(emphasis.values()) + TINY)

        emphasis |= dict.fromkeys(prompt.compounds, COMPOUND_EMPHASIS)
        weights = {t: e * reader.idf(counts[t]) for t, e in emphasis.items() if counts[t]}
        self.terms = sorted(weights, key=lambda term: -weights[term])[:max_terms]
        self.emphasis = {term: emphasis[term] for term in self.terms}
        self.weights = shares(np.array([weights[term] for term in self.terms], np.float64))

        # A symbol that many files define points to each of them less. So does a path.
        self.symbols = {
            name: sureness / math.sqrt(count)
            for name, sureness in prompt.symbols.items()
            if (count := reader.count("symbols", symbol_term(name)))
        }
        self.paths: dict[str, float] = {}
        self.frames: dict[str, Mention] = {}  # each file's last mention with a line, latest last
        self.references: set[str] = set()  # the files that are named as `@path`
        self._resolve(reader, prompt.mentions)

    def named_files(self) -> list[str]:
        """Of many, those at either end, where a stack trace has its cause."""
        paths, frames = list(self.paths), list(self.frames)
        ends = [*paths[:EDGE_FILES], *paths[-EDGE_FILES:], *frames[-EDGE_FILES:]]
        return list(dict.fromkeys(ends))

    def _resolve(self, reader: Reader, mentions: list[Mention]) -> None:
        resolved: dict[str, list[str]] = {}
        for mention in mentions:
            if mention.path not in resolved and len(self.paths) < MAX_PATHS:
                resolved[mention.path] = reader.resolve(mention.path, self.folder)
            paths = resolved.get(mention.path, [])
            for path in paths if len(paths) <= MAX_NAMESAKES else ():
                self.paths[path] = max(self.paths.get(path, 0), 1 / len(paths))
                if mention.is_reference and _leads_to(mention.path, self.folder, path):
                    self.references.add(path)
                if mention.line:
                    self.frames.pop(path, None)
                    self.frames[path] = mention


def _leads_to(written: str, folder: str, path: str) -> bool:
    """Whether a host, which tries no other place, finds the file."""
    is_absolute = written.startswith("/")
    return written.endswith(f"/{path}") if is_absolute else normpath(join(folder, written)) == path
