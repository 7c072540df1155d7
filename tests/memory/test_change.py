import pytest
from sqlalchemy import true

from foreword.memory import lookup, store, withdrawn
from foreword.memory.operations import Memories
from foreword.memory.records import Draft, Scope

OLD, NEW = "Expire sessions after 12 hours.", "Expire sessions after 8 hours."


@pytest.fixture
def connection(app):
    with app.database.write() as connection:
        yield connection


def learn(connection, text, said_at, replaces=None, origin="llm"):
    draft = Draft(text=text, scope=Scope(), origin=origin, said_at=said_at)
    return Memories(connection).learn(draft, replaces)


@pytest.mark.parametrize(("origin", "said_at"), [("user", 1), ("llm", 3)], ids=["by hand", "later"])
def test_a_model_reports_a_conflict_with_what_it_may_not_replace(connection, origin, said_at):
    old = learn(connection, OLD, said_at, origin=origin).memory
    learned = learn(connection, NEW, 2, replaces=old)
    assert (learned.replaced, learned.conflict) == (None, old)
    assert lookup.conflicts(connection, true()) == [(old, learned.memory)]


def test_only_the_sentence_that_states_a_replaced_rule_is_withheld(connection):
    learn(connection, NEW, 5, replaces=learn(connection, OLD, 1).memory)
    gone = withdrawn.load(connection, Scope())
    echo = "Done. Sessions now expire after 12 hours.\nThe tests pass."
    assert gone.strip(echo, 2).split() == ["Done.", "The", "tests", "pass."]
    assert gone.strip(NEW, 5) == NEW
    assert learn(connection, "Sessions last 12 hours, then expire.", 3).outcome == "forgotten"


def test_a_replaced_rule_holds_again_only_if_it_is_said_after_its_successor(connection):
    learn(connection, NEW, 5, replaces=learn(connection, OLD, 1).memory)
    assert learn(connection, OLD, 3).memory.state == "superseded"
    assert learn(connection, OLD, 7).memory.strength == 3
    assert [memory.text for memory in store.find(connection, store.IS_CURRENT)] == [OLD, NEW]
