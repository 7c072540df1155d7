import itertools

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from foreword.history import sessions
from foreword.history.entries import Entry, Place
from foreword.history.recording import store
from foreword.storage.tables.history import messages

NAMES = itertools.count()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(["yes", "no", "again"]), st.booleans())), st.data())
def test_any_mix_of_hooks_retries_and_readings_gives_the_transcript(app, local, turns, data):
    request, name = local(), f"s{next(NAMES)}"
    project, place = app.projects.of(request).id, Place("h", name, "/p")
    read = [
        Entry(f"u:{name}-record-{at}", 1000.0 + 30 * at, "user", text, text, position=at)
        for at, (text, _) in enumerate(turns)
    ]
    deliveries = [
        [Entry(f"u:hook-{at}", 1000.1 + 30 * at, "user", text, text, from_hook=True)]
        for at, (text, has_hook) in enumerate(turns)
        if has_hook
    ]
    readings = [read[:end] for end in data.draw(st.lists(st.integers(0, len(read)), max_size=3))]
    with app.database.write() as connection:
        for entries in [*data.draw(st.permutations(deliveries * 2 + readings)), read]:
            store.add(connection, project, place, entries, followed=True)
        session = sessions.named(connection, "h", name)
        query = select(messages.c.text).filter_by(session_id=session.id if session else 0)
        assert connection.scalars(query.order_by(*sessions.IN_ORDER)).all() == [
            text for text, _ in turns
        ]


def test_calls_pair_by_their_id_and_by_their_input_only_where_the_hook_has_none(app, local):
    request = local()
    project, place = app.projects.of(request).id, Place("h", "s", "/p")

    def add(key, from_hook, **detail):
        entry = Entry(key, 1000, "tool", "Bash: ls", "digest", {"tool": "Bash"} | detail, from_hook)
        with app.database.write() as connection:
            return store.add(connection, project, place, [entry], followed=True)

    assert [add("t:a", True), add("t:b", False), add("t:a", False, failed=True)] == [1, 1, 0]
    assert [add("t:c", True), add("t:d", False)] == [1, 1]
    with app.database.read() as connection:
        assert connection.scalar(select(messages.c.detail).filter_by(key="t:a"))["failed"]
    place = Place("h", "without ids", "/p")
    assert [add("t:unpaired-1", True), add("t:e", False), add("t:f", False)] == [1, 0, 1]
