"""Finding the few dozen files that are worth ranking."""

from collections.abc import Collection

from foreword.code.analysis.records import symbol_term
from foreword.code.ranking.query import Query
from foreword.code.ranking.reader import IndexedFile, Reader, any_of, at_paths
from foreword.code.ranking.signals.files import TEST_NAMES, subject_of
from foreword.code.ranking.signals.session import Session
from foreword.text import tokens

# How many candidates each way of finding them gives.
BY_BODY, BY_TEST_BODY, BY_NAMES, BY_MEANING, BY_LAST_TURN = 12, 3, 8, 14, 8
BY_TEXT_BODY, BY_KIND, BY_FOLDER, BY_CHANGES = 4, 6, 6, 4
LONG_EXTRA = 4  # more for a long prompt, whose best files are less sure
MAX_TERMS, MAX_LAST_TURN_TERMS = 24, 15
SYMBOL_BOOST = 3.0


def by_words(
    reader: Reader, query: Query, changed: Collection[str], extra: int
) -> list[IndexedFile]:
    terms = {term: query.emphasis[term] for term in query.terms[:MAX_TERMS]}
    extra += LONG_EXTRA * (len(query.terms) > MAX_TERMS)
    in_body = any_of(body=terms)
    in_names = any_of(title=terms, defined=terms, symbols=_symbols(query, SYMBOL_BOOST))
    found = [
        *reader.best(in_body, BY_BODY + extra, "main"),
        *reader.best(in_body, BY_TEXT_BODY + extra // 2, "text"),
        *reader.best(in_body, BY_TEST_BODY + extra // 2, "test"),
        *reader.best(in_names, BY_NAMES + extra),
    ]
    for kind in query.prompt.wanted_kinds:
        of_kind = any_of(title=dict.fromkeys(tokens.terms(kind.words), 1.0))
        best = reader.best(of_kind.or_should_match(in_body).and_must_match(of_kind), 4 * BY_KIND)
        found += [file for file in best if kind.path.search(file.path)][:BY_KIND]
    if changed:
        found += reader.best(in_body.and_must_match(at_paths(changed)), BY_CHANGES)
    if in_path := tokens.terms(query.folder):
        near = in_body.and_must_match(*(any_of(title={term: 0.0}) for term in in_path))
        found += reader.best(near, BY_FOLDER)
    return found


def by_session(reader: Reader, session: Session, last_turn: Query) -> list[IndexedFile]:
    """The files that were touched, their tests or subjects, and what the last turn spoke of."""
    subjects = sorted(set(map(subject_of, session.latest)))
    names = {form.format(subject): 1.0 for subject in subjects for form in ("{}", *TEST_NAMES)}
    terms = dict.fromkeys(last_turn.terms[:MAX_LAST_TURN_TERMS], 1.0)
    return [
        *reader.files([*last_turn.named_files(), *session.latest]),
        *reader.best(any_of(filename=names), 2 * len(session.latest) + 1),
        *reader.best(any_of(body=terms, symbols=_symbols(last_turn, 1)), BY_LAST_TURN),
    ]


def _symbols(query: Query, boost: float) -> dict[str, float]:
    return {symbol_term(name): boost * weight for name, weight in query.symbols.items()}
