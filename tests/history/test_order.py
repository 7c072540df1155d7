"""Hooks may be taken in out of order: each has its own hand-off while no daemon runs."""

import itertools
import time

import pytest
from support.sessions import Session, messages

from foreword.core.events import Event, Kind, Todo, ToolCall
from foreword.history import sessions
from foreword.history.entries.withheld import Withheld
from foreword.history.recording import queue
from foreword.history.restore.recap import Recap

NOW = time.time() - 100


def event(session, second, kind, **fields):
    place = {"host": "claude-code", "session": session, "folder": "/"}
    return Event(kind=kind, time=NOW + second, id=f"e{second}", **place, **fields)


def test_every_order_of_arrival_gives_the_same_record(app, local):
    request = local()
    steps = [
        (Kind.PROMPT, {"text": "Fix it."}),
        (Kind.PLAN, {"todos": [Todo("Test", "pending", "1"), Todo("Ship", "pending", "2")]}),
        (Kind.TOOL, {"tool": ToolCall("Bash", "make", "no", failed=True)}),
        (Kind.PLAN, {"todos": [Todo("", "completed", "1")]}),
        (Kind.INTERRUPT, {}),
    ]
    records = set()
    for number, order in enumerate(itertools.permutations(enumerate(steps))):
        name = f"s{number}"
        for second, (kind, fields) in order:
            sent = event(name, second, kind, **fields)
            if (number + second) % 5 == 0:
                queue.add(app.home, queue.hook_entry(app.secrets, request, sent))
            else:
                app.recorder.record(request, sent)
        app.recorder.drain(request)
        shown = app.history.show(request, name, all_projects=True)["messages"]
        with app.database.read() as connection:
            session = sessions.named(connection, "claude-code", name)
            _, todos = Recap(connection, session, lambda text, *_: text).plans()
        assert [todo["text"] for todo in todos] == ["Ship"]
        records.add(tuple(message["role"] for message in shown))
    assert records == {("user", "plan", "tool", "plan", "event")}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_a_compaction_that_two_hooks_report_is_stored_once(app, local, order):
    events = [
        event("s", 0, Kind.COMPACTED),
        event("s", 1, Kind.START, source="compact"),
        event("s", 2, Kind.ANSWER, text="Going on."),
    ]
    request = local()
    for at in order:
        app.recorder.record(request, events[at])
    shown = app.history.show(request, "s", all_projects=True)["messages"]
    assert [message["text"] for message in shown] == ["compaction", "Going on."]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))), ids=str)
def test_what_is_said_with_recording_off_stays_out(user, app, local, order):
    for at in order:
        user.configure(recording=at in (0, 3))
        queue.hook_entry(
            app.secrets, local(), event("s", 10 * at, Kind.ANSWER, text=f"Answer {at}")
        )
    withheld = Withheld.of(app.secrets, local(), "claude-code", "s")
    admitted = [withheld.admits(event("s", at, Kind.ANSWER, text="Remark")) for at in (5, 15, 25)]
    assert admitted == [True, False, False]


def test_a_fork_that_starts_before_its_parents_transcript_was_read(user):
    user.repository()
    parent = Session(user, "parent")
    parent.prompt("Use tabs.")
    user.settle()
    parent.remark("Tabs it is.")
    fork = parent.fork("fork")
    fork.prompt("Now with spaces.")
    user.settle()
    found = user.json("history", "search", "tabs")["results"]
    assert {result["session"] for result in found if "abs" in result["text"]} == {"parent"}
    assert [text for _, text in messages(user, "fork")] == [
        *("Use tabs.", "Tabs it is."),
        "Now with spaces.",
    ]
