"""The lines that use a symbol which a short prompt names."""

import re
from typing import NamedTuple

from foreword.code.analysis import kind_of
from foreword.code.analysis.records import short_name
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import IndexedFile, Reader, any_of
from foreword.text import tokens

# A symbol that more files use is a part of the vocabulary, unless its uses are asked for.
FEW_FILES, MAX_FILES = 6, 60
MAX_SYMBOLS = 2
SURE = 0.7  # that a word is meant as code


class Uses(NamedTuple):
    path: str
    lines: list[tuple[int, str]]  # each one's number, and its text, not yet redacted


def find(reader: Reader, query: Query) -> list[Uses]:
    """By the exact name, wherever it stands but in its definition. Code comes before prose."""
    prompt = query.prompt
    names = [name for name in query.symbols if prompt.symbols[name] >= SURE][:MAX_SYMBOLS]
    terms = {term: name for name in names for term in tokens.terms(name)[:1]}
    if not prompt.wants_uses:
        terms = {t: name for t, name in terms.items() if reader.count("body", t) <= FEW_FILES}
    if not terms or not prompt.is_request:
        return []
    files = reader.best(any_of(body=dict.fromkeys(terms, 1.0)), MAX_FILES)
    files.sort(key=lambda file: kind_of(file.path) != "code")
    found = [_in_file(file, reader.snapshot.read(file.path), [*terms.values()]) for file in files]
    return [uses for uses in found if uses.lines]


def _in_file(file: IndexedFile, text: str | None, names: list[str]) -> Uses:
    if not text or not any(name in text for name in names):
        return Uses(file.path, [])
    heads = {d.head for d in file.definitions if short_name(d.name) in names}
    lines = {}
    for name in names:
        number, counted = 1, 0
        # A pattern that starts with plain letters is searched for far more quickly.
        for match in re.finditer(rf"{name}\b(?<!\w{name}).*", text, re.ASCII):
            start = text.rfind("\n", 0, match.start()) + 1
            number, counted = number + text.count("\n", counted, start), start
            lines[number] = text[start : match.end()]
    return Uses(file.path, sorted(line for line in lines.items() if line[0] not in heads))
