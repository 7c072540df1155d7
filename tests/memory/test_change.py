import itertools

import pytest

from foreword.memory import change, store
from foreword.memory.records import Draft, Scope
from foreword.storage.database import Database
from foreword.storage.tables.memory import memories

SAID = [
    "Sessions must expire after 12 hours.",
    "Sessions must expire after 8 hours.",
    "Never log passwords.",
    "Sessions must expire after 2 hours.",
]


def every_memory(connection, scope, text):
    return [change.Match(memory) for memory in store.find(connection, scope.sees(memories))]


@pytest.fixture
def connection(local):
    with local().runtime.get(Database).write() as connection:
        yield connection


def learn(connection, user_id, said_at, text):
    draft = Draft(text=text, scope=Scope(user_id=user_id), origin="capture", said_at=said_at)
    return change.learn(connection, draft, every_memory)


def current(connection, user_id):
    found = store.find(connection, Scope(user_id=user_id).owns(memories), store.is_current())
    return {memory.text for memory in found}


@pytest.mark.parametrize("said", [SAID, [*SAID, SAID[0]]], ids=["amended twice", "and taken back"])
def test_the_last_word_holds_in_every_order_of_learning(connection, said):
    for number, order in enumerate(itertools.permutations(enumerate(said, 1))):
        for said_at, text in order:
            learn(connection, str(number), said_at, text)
        assert current(connection, str(number)) == {said[-1], "Never log passwords."}, order


def test_reading_the_same_message_again_is_no_repeat(connection):
    learn(connection, "", 1, SAID[0])
    assert learn(connection, "", 1, SAID[0]).memory.strength == 1
    assert learn(connection, "", 2, SAID[0]).memory.strength == 2


def test_forgetting_an_amendment_does_not_revive_the_rule_that_it_replaced(connection):
    learn(connection, "", 1, SAID[0])
    store.forget(connection, learn(connection, "", 2, SAID[1]).memory)
    assert current(connection, "") == set()
