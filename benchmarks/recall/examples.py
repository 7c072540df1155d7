"""Queries with their candidates, as the gates see them."""

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.recall.data import Data, Session
from foreword.core.events import Event, FileUse, Kind, ToolCall
from foreword.memory.recall import excerpts, relevant, remarks, signals
from foreword.memory.recall.signals import Query, Signals
from foreword.search.index import BASELINE_RANK, Hit
from foreword.search.model import PROMPT_TOKENS
from foreword.search.source import Filter, Row, Source
from foreword.search.words import Words
from foreword.search.words.tail import Tail

WRITTEN = "written"  # in place of a team, for the examples in this folder
SESSIONS = 20  # the latest of each team
REPLAYED = 6  # of those, the sessions whose every step is searched for


class Candidate(NamedTuple):
    name: object
    signals: Signals
    is_wanted: bool


class Example(NamedTuple):
    team: str
    kind: str
    key: object  # the rule that it asks for, or the session that it is a step of
    candidates: list[Candidate]


class Store:
    """Searches like `search.index.Index`, in memory."""

    def __init__(self, data: Data, rows: list[Row], with_meaning: bool) -> None:
        self.words = Words(None, Tail(Source("", list), 0))
        for row in rows:
            self.words.tail.add(row)
        self._data, self._with_meaning = data, with_meaning
        self._passages = {passage.key: passage for row in rows for passage in row.passages()}
        self._keys = np.array(list(self._passages))
        self._times = np.array([passage.row.time for passage in self._passages.values()])
        self._vectors = np.array([data.vector(p.text) for p in self._passages.values()])

    def search(self, text: str, limit: int, until: float = np.inf) -> list[Hit]:
        keys = list(self.words.best(text, Filter(until=until), limit))
        if not self._with_meaning:
            return [Hit(self._passages[key]) for key in keys]
        allowed = self._times < until
        values = (self._vectors @ self._data.vector(text, PROMPT_TOKENS))[allowed]
        cosines = dict(zip(self._keys[allowed].tolist(), values.tolist(), strict=True))
        nearest = self._keys[allowed][np.argsort(-values)[:limit]].tolist()
        baseline = cosines[nearest[BASELINE_RANK]] if len(nearest) > BASELINE_RANK else 0
        return [
            Hit(self._passages[k], 0, cosines[k], baseline) for k in dict.fromkeys(keys + nearest)
        ]


def term_shares(data: Data, teams: list[str]) -> dict[str, float]:
    """The median over teams leaves out whatever is common in only a few projects."""
    shares = []
    for team in teams:
        events = [event for session in data.sessions(team, SESSIONS) for event in session]
        texts = [e.text[:800] for e in events if e.kind in (Kind.PROMPT, Kind.ANSWER)]
        texts += [query for event in events[::3] if (query := _query(event))]
        counts = Counter(term for text in texts for term in signals.terms_of(text))
        shares.append({term: count / len(texts) for term, count in counts.items()})
    medians = {t: median(s.get(t, 0) for s in shares) for t in sorted(set().union(*shares))}
    return {
        term: round(share, 3) for term, share in medians.items() if share > 2 * signals.RARE_SHARE
    }


def usual_background(data: Data) -> float:
    """What chance reaches among all the teams' rules. A smaller store is judged by it too."""
    rules = [rule for team in data.teams for rule in data.rules(team)]
    store = Store(data, [_row(rule["id"], rule["gist"]) for rule in rules], with_meaning=True)
    return round(
        median(store.search(rule["later"], relevant.HITS)[0].baseline for rule in rules), 2
    )


def for_memories(data: Data, with_meaning: bool) -> Iterator[Example]:
    """Every team's rules are in one store. So are the written rules, in another."""

    def example(store: Store, team: str, kind: str, key: object, text: str) -> Example:
        query = Query(text)
        candidates = [
            Candidate(row.id, query.compare(row.text, cosine, baseline), row.id == key)
            for (_, row, _, _), _, cosine, baseline in store.search(text, relevant.HITS)
        ]
        return Example(team, kind, key, candidates)

    rules = [rule for team in data.teams for rule in data.rules(team)]
    store = Store(data, [_row(rule["id"], rule["gist"]) for rule in rules], with_meaning)
    for rule in rules:
        for text in filter(None, (rule["later"], _action(rule))):
            yield example(store, rule["repository"], "needs a rule", rule["id"], text)
    written = _table("rules.tsv")
    unrelated = Store(data, [_row(at, row[0]) for at, row in enumerate(written)], with_meaning)
    for at, (_, *prompts) in enumerate(written):
        for prompt in prompts:
            yield example(unrelated, WRITTEN, "needs a rule", at, prompt)
    for team in data.teams:
        for session in data.sessions(team, REPLAYED):
            for text in filter(None, map(_query, session)):
                yield example(store, team, "real step", session[0].session, text)
        for prompt in _prompts(data, team):
            yield example(unrelated, team, "unrelated", None, prompt.text)


def for_sessions(data: Data, with_meaning: bool) -> Iterator[Example]:
    def example(
        store: Store, team: str, kind: str, wanted: range, text: str, until: float = np.inf
    ) -> Example:
        query = Query(text, excerpts.shares_in(store.words))
        compared = excerpts.compare_sessions(query, store.search(text, excerpts.HITS, until))
        candidates = [Candidate(p.row.group, found, p.row.group in wanted) for p, found in compared]
        return Example(team, kind, text, candidates)

    def store_of(chats: list[list[str]]) -> Store:
        texts = [(number, text) for number, chat in enumerate(chats) for text in chat]
        rows = [_row(at, text, number) for at, (number, text) in enumerate(texts)]
        return Store(data, rows, with_meaning)

    tasks, written = data.decisions["tasks"], _table("work.tsv")
    chats = [chat for task in tasks for chat in task["chats"]] + data.decisions["decoys"]
    texts = [[message["text"] for message in chat] for chat in chats]
    store, first = store_of(texts), 0
    for at, task in enumerate(tasks):
        wanted = range(first, first := first + len(task["chats"]))
        yield example(store, f"decisions {at % 7}", "decision", wanted, task["prompt"])
    work = [row[:2] for row in written]
    for with_others in (store_of(work), store_of(work + texts)):
        for at, row in enumerate(written):
            yield example(
                with_others, f"{WRITTEN} {at % 4}", "earlier work", range(at, at + 1), row[2]
            )
    for team in data.teams:
        own = Store(data, list(_spoken(data.sessions(team, SESSIONS))), with_meaning)
        for prompt in _prompts(data, team):
            yield example(store, team, "unrelated", range(0), prompt.text)
        for session in data.sessions(team, SESSIONS // 2):
            for prompt in (event for event in session if event.kind is Kind.PROMPT):
                yield example(own, team, "own history", range(0), prompt.text, session[0].time)


def for_remarks(data: Data) -> Iterator[Example]:
    def example(team: str, kind: str, rule: str, message: str) -> Example:
        found = remarks.compare(Query(rule), message)
        candidates = [Candidate(text, values, kind == "takes back") for text, values in found]
        return Example(team, kind, rule, candidates)

    others = [row[2] for row in _table("work.tsv")] * 4
    for at, (rule, taken_back, mention) in enumerate(_table("remarks.tsv")):
        for kind, text in (("takes back", taken_back), ("touches on", mention)):
            in_passing = ". ".join([*others[at : at + 2], text, *others[at + 2 : at + 3 + at % 8]])
            for message in (text, in_passing):
                yield example(f"{WRITTEN} {at % 4}", kind, rule, message)
    for team in data.teams:
        for rule in data.rules(team):
            yield example(team, "touches on", rule["gist"], rule["later"])
            for prompt in _prompts(data, team):
                yield example(team, "real prompt", rule["gist"], prompt.text)


def _prompts(data: Data, team: str) -> list[Event]:
    return [
        e for session in data.sessions(team, SESSIONS) for e in session if e.kind is Kind.PROMPT
    ]


def _query(event: Event) -> str:
    if event.tool:
        return relevant.query_for(event.tool, event.folder)
    return event.text if event.kind is Kind.PROMPT else ""


def _action(rule: dict) -> str:
    action = rule.get("action") or {}
    files = [FileUse(action["file"], edited=True)] if "file" in action else []
    call = ToolCall("", "", files=files)
    call.command, call.new_text = action.get("command", ""), action.get("text", "")
    return relevant.query_for(call, "/project")


def _spoken(sessions: list[Session]) -> Iterator[Row]:
    events = [e for session in sessions for e in session if e.kind in (Kind.PROMPT, Kind.ANSWER)]
    return (_row(at, event.text, event.session, event.time) for at, event in enumerate(events))


def _row(id: int, text: str, group: int | str | None = None, time: float = 0) -> Row:
    return Row(id, text, None, group, None, time)


def _table(name: str) -> list[list[str]]:
    with Path(__file__).with_name(name).open() as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
