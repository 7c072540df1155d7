"""What an upgrade makes of the memories of the first release."""

from contextlib import closing

import pytest
from sqlalchemy import MetaData, create_engine, insert, make_url, select
from support.postgres import Postgres

from foreword.storage import migrations
from foreword.storage.tables.memory import memories

STANDINGS = {
    "saved by hand": ("rule", {"origin": "user"}),
    "captured": ("note", {"origin": "capture"}),
    "pinned": ("rule", {"origin": "capture", "pinned": True}),
    "approved": ("rule", {"origin": "llm", "review_status": "approved"}),
    "approved by its author": ("note", {"origin": "agent", "review_status": "approved"}),
    "approved by the user": ("rule", {"origin": "agent", "review_status": "approved"}),
}


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/old.db"
        return
    with closing(Postgres("fsync=off")) as postgres:
        yield make_url(postgres.new_database()).set(drivername="postgresql+psycopg")


def test_only_what_the_user_saved_pinned_or_approved_becomes_a_rule(url):
    engine, old = create_engine(url), MetaData()
    with engine.begin() as connection:
        migrations.run_script(connection, "0001")
        old.reflect(connection)
        common = {"user_id": "", "revision": 1, "pinned": False, "strength": 1, "metadata": {}}
        common |= dict.fromkeys(("created_at", "said_at", "updated_at"), 1e10)
        for text, (_, columns) in STANDINGS.items():
            names = dict.fromkeys(("uuid", "label", "text", "fingerprint"), text)
            connection.execute(insert(old.tables["memories"]), common | names | columns)
        event = {"memory": "approved by the user", "user_id": "", "time": 1, "event": "MARK"}
        event["note"] = "review_status=approved"
        connection.execute(insert(old.tables["memory_events"]), event)
    migrations.upgrade(engine)
    with engine.connect() as connection:
        rows = connection.execute(select(memories)).all()
    engine.dispose()
    assert {row.text: row.standing for row in rows} == {k: v[0] for k, v in STANDINGS.items()}
    assert all(row.said_at < 1e10 for row in rows)
