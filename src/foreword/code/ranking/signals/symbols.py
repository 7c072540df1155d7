"""Signals from what a prompt names outright: symbols, paths and stack frames."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from foreword.code.analysis.forward_index import Role, hashes_of
from foreword.code.analysis.records import short_name, symbol_term
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import IndexedFile
from foreword.code.ranking.signals import Floats, Signals
from foreword.code.ranking.signals.postings import Candidates, Matches
from foreword.text import tokens

SPELLED_OUT = 0.7  # how sure it is that two words mean the name that they make together


class SymbolMatches:
    def __init__(self, query: Query, candidates: Candidates) -> None:
        self._query, self._candidates = query, candidates
        self._weights = np.array(list(query.symbols.values()), np.float64)
        self._matches = Matches(candidates, hashes_of(map(symbol_term, query.symbols)))

    @cached_property
    def by_definition(self) -> Floats:
        """How surely the prompt names each definition, also as "the routes command"."""
        prompt, definitions = self._query.prompt, self._candidates.definitions
        sureness = np.array([prompt.symbols[name] for name in self._query.symbols])
        exact = self._matches.by_unit(Role.SYMBOL, definitions, sureness)
        spelled_out = Matches(self._candidates, hashes_of(prompt.compounds))
        weights = np.full(len(prompt.compounds), SPELLED_OUT)
        in_words = [
            spelled_out.by_unit(r, definitions, weights) for r in (Role.FUNCTION, Role.TYPE)
        ]
        return np.asarray(np.max([exact, *in_words], axis=0))

    def signals(self) -> Signals:
        query, candidates = self._query, self._candidates
        frames = list(query.frames)[:: -1 if query.prompt.innermost_frame_last else 1]
        nearness = {path: 1 / depth for depth, path in enumerate(frames, 1)}
        return {
            "defines symbol": np.log1p((self._matches.counts[Role.SYMBOL] > 0) @ self._weights),
            "path in prompt": candidates.look_up(query.paths),
            "in stack trace": candidates.look_up(nearness),
        }


def namesakes(query: Query, files: Collection[IndexedFile]) -> set[str]:
    """For `Cart.total`, the files that define another `total`, if some file defines both names."""
    others: set[str] = set()
    for owner, member in query.prompt.members:
        if owner in query.symbols and member in query.symbols:
            names = {f.path: {short_name(d.name) for d in f.definitions} for f in files}
            if any({owner, member} <= defined for defined in names.values()):
                others |= {p for p, found in names.items() if found & {owner, member} == {member}}
    return others - query.paths.keys()


def uses(query: Query, candidates: Candidates) -> Floats:
    terms = hashes_of("".join(tokens.terms(name)[:1]) for name in query.symbols)
    counts = Matches(candidates, terms).counts[Role.BODY]
    return np.asarray(np.log1p(np.log1p(counts) @ np.array(list(query.symbols.values()))))
