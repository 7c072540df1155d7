"""Searching a workspace's issues, traces and memories by their words."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import tantivy

from foreword.beads.contextweave import Exchange, exchanges
from foreword.beads.issues import Issue
from foreword.text.cutting import cut
from foreword.text.frames import one_line
from foreword.text.tokens import query_terms, terms

MAX_LINE_BYTES = 700
MAX_QUERY_TERMS = 200
MAX_EXTRAS = 2


Redact = Callable[[str], str]


class _Document(NamedTuple):
    heading: str
    lines: list[str]
    extras: list[str]  # shown only where they match


def search(
    issues: list[Issue], memories: dict[str, str], query: str, limit: int, redact: Redact
) -> list[list[str]]:
    """Each result is a heading, then its lines."""
    documents = list(_documents(issues, memories))
    wanted = query_terms(query)[:MAX_QUERY_TERMS] or terms(query)[:MAX_QUERY_TERMS]
    best = _ranked(documents, wanted, limit)
    return [_shown(document, set(wanted), redact) for document in best]


def _documents(issues: list[Issue], memories: dict[str, str]) -> Iterator[_Document]:
    for issue in issues:
        if not issue.is_trace:
            facts = ", ".join(filter(None, (issue.issue_type, issue.status, *issue.labels)))
            yield _Document(f"[{issue.id}] {issue.title} ({facts})", issue.details, [])
    yield from map(_of_exchange, exchanges(issues))
    for key, value in memories.items():
        yield _Document(f"[{key}] Memory", [value], [])


def _of_exchange(exchange: Exchange) -> _Document:
    issue, traces = exchange.prompt.issue, [step.trace for step in exchange.steps]
    answers = [f"Assistant: {trace.snippet}" for trace in traces if trace.trace_kind == "final"]
    return _Document(
        f"[{issue.id}] {issue.title} ({str(issue.created_at or 'undated')[:10]})",
        [f"User: {exchange.prompt.trace.snippet}", *answers],
        [f"{trace.tool_name}: {trace.snippet}" for trace in traces if trace.tool_name],
    )


def _ranked(documents: list[_Document], wanted: list[str], limit: int) -> list[_Document]:
    """Tool output has a field of its own, so that a long one does not bury what was said."""
    builder = tantivy.SchemaBuilder().add_integer_field("position", stored=True)
    for field in "prose", "tools":
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    index = tantivy.Index(builder.build())
    writer = index.writer(num_threads=1)
    for position, (heading, lines, extras) in enumerate(documents):
        prose, tools = (" ".join(terms(" ".join(texts))) for texts in ([heading, *lines], extras))
        writer.add_document(tantivy.Document(position=position, prose=prose, tools=tools))
    writer.commit()
    index.reload()
    clauses = [
        (tantivy.Occur.Should, tantivy.Query.term_query(index.schema, field, term, "freq"))
        for field in ("prose", "tools")
        for term in wanted
    ]
    searcher = index.searcher()
    hits = searcher.search(tantivy.Query.boolean_query(clauses), limit).hits
    return [documents[searcher.doc(address)["position"][0]] for _, address in hits]


def _shown(document: _Document, wanted: set[str], redact: Redact) -> list[str]:
    extras = [line for line in dict.fromkeys(document.extras) if wanted.intersection(terms(line))]
    lines = [document.heading, *document.lines, *extras[:MAX_EXTRAS]]
    return [cut(one_line(redact(line)), MAX_LINE_BYTES) for line in lines]
