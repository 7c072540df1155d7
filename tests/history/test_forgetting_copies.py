"""Forgetting reaches the copies of a session's text that lie outside its own rows."""

import shutil

from support.chats import MARCH_1, filler, import_chat
from support.sessions import Session, messages

from foreword.search.words import shards

SECRET = "xzqjzxkqjzxkqz"


def test_a_rewound_message_leaves_no_vector_from_before_the_rewind(user, model):
    user.configure(embedding={"model": model}, capture=False)
    user.repository()
    import_chat(user, "kept", *filler(310))
    session = Session(user, "private", hooks=False, start=MARCH_1)
    session.write("user", "Tidy the schema.", uuid="first", parentUuid=None)
    session.write("assistant", "Tidied.", uuid="tidied", parentUuid="first")
    session.write("user", f"The codename is {SECRET}.", uuid="undone", parentUuid="tidied")
    user.run("import")
    assert user.settle()["search"]["vectors"] == 313
    session.write("user", "Add an index.", uuid="next", parentUuid="tidied")
    user.run("import")
    user.settle()
    user.run("history", "forget", "private")
    assert user.settle()["search"]["vectors"] == 310


def test_a_rewound_message_leaves_no_term_in_an_earlier_shard(user, app, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_PASSAGES", 100)
    user.configure(capture=False)
    user.repository()
    session = Session(user, "private", hooks=False, start=MARCH_1)
    session.write("system", uuid="start", parentUuid=None)
    session.write("user", f"The codename is {SECRET}.", uuid="undone", parentUuid="start")
    user.run("import")
    import_chat(user, "kept", *filler())
    user.settle()
    user.run("stop")
    shutil.rmtree(user.data / "search")
    app.history_index.settle()
    assert app.history_index.words().segments.frequency(SECRET)
    session.write("user", "Add an index.", uuid="next", parentUuid="start")
    user.run("import")
    assert messages(user, "private")[0][0] == "rewound"
    user.run("history", "forget", "private")
    assert not app.history_index.words().segments.frequency(SECRET)


def test_a_captured_memory_has_left_its_index_when_forgetting_returns(user, model):
    user.configure(embedding={"model": model})
    user.repository()
    import_chat(user, "private", f"Never deploy {SECRET} on Fridays.")
    user.settle()
    (vectors,) = user.data.glob("search/memories/vectors-*.bin")
    assert any(vectors.read_bytes())
    user.run("history", "forget", "private")
    assert not any(vectors.read_bytes())
