import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine
from support.chats import texts

from foreword.storage import migrations
from foreword.storage.database import Store

HEAD = migrations.REVISIONS[-1]
SCRIPT = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = {!r}, {!r}
def upgrade():
    with op.batch_alter_table("sessions", recreate="always") as table:
        table.add_column(sa.Column(revision, sa.Text))
    {}
"""


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def statements(connection):
    """The clauses of each definition, whose constraints may come in any order."""
    rows = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {
        name: sorted(filter(None, map(str.strip, re.split("[,\n]", sql.replace('"', "")))))
        for name, sql in rows
        if name != "alembic_version"
    }


def test_migrations_and_tables_agree():
    scripts = ScriptDirectory(Path(migrations.__file__).parent).walk_revisions()
    assert [script.revision for script in scripts][::-1] == list(migrations.REVISIONS)
    with create_engine("sqlite://").begin() as old, create_engine("sqlite://").begin() as new:
        migrations.run_script(old, HEAD)
        migrations.create(new)
        assert compare_metadata(MigrationContext.configure(old), migrations.schema()) == []
        assert statements(old) == statements(new)


def test_a_new_or_current_database_does_not_import_alembic(user):
    program = (
        "import sys; from foreword.storage.database import Store;"
        "Store('sqlite:///x.db'); Store('sqlite:///x.db'); print('alembic' in sys.modules)"
    )
    assert user.execute([sys.executable, "-c", program]).stdout == "False\n"


def test_an_interrupted_upgrade_keeps_its_backup_and_goes_on(user, tmp_path, monkeypatch):
    user.repository()
    user.prompt("Keep this.")
    user.settle()
    user.run("stop")
    path = user.data / "foreword.db"

    later = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "later")
    (later / "versions/a.py").write_text(SCRIPT.format("second", HEAD, "pass"))
    (later / "versions/b.py").write_text(
        SCRIPT.format("third", "second", "raise KeyboardInterrupt")
    )
    monkeypatch.setattr(migrations, "__file__", str(later / "__init__.py"))
    monkeypatch.setattr(migrations, "REVISIONS", (*migrations.REVISIONS, "second", "third"))
    with pytest.raises(KeyboardInterrupt):
        Store(path)
    assert query(path, "SELECT * FROM alembic_version") == [("second",)]
    assert query(path, "SELECT name FROM pragma_table_info('sessions')")[-1] == ("second",)
    [backup] = migrations.backups(path)
    assert query(backup, "SELECT * FROM alembic_version") == [(HEAD,)]

    (later / "versions/b.py").write_text(SCRIPT.format("third", "second", "pass"))
    with closing(Store(path)) as store, store.read() as connection:
        assert migrations.revision(connection) == "third"
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
    assert query(path, "SELECT text FROM messages WHERE role = 'user'") == [("Keep this.",)]


@pytest.mark.parametrize("dump", sorted(Path(__file__).parent.glob("databases/*.sql")))
def test_a_database_of_an_earlier_release_still_answers(user, dump):
    with closing(sqlite3.connect(user.data / "foreword.db")) as connection:
        connection.executescript(dump.read_text())
    user.repository(remote="https://example.com/team/api.git")
    assert "could not be checked" not in user.run("status").stdout
    assert texts(user, "osprey") == ["Why is the osprey queue slow?"]
    assert "Tuesdays" in user.run("memory", "list").stdout
    assert query(user.data / "foreword.db", "PRAGMA journal_mode") == [("wal",)]


def test_a_newer_schema_is_refused_untouched(user):
    user.repository()
    path = user.data / "foreword.db"
    Store(path).close()
    query(path, "UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    assert user.prompt("Does this get through?") == ""
    refused = user.run("history", "search", "through", check=False)
    assert refused.returncode == 1
    assert "upgrade Foreword" in refused.stderr
    assert user.run("doctor", check=False).returncode == 1
    user.run("stop")
    assert path.read_bytes() == before
    assert not (user.data / "damaged").exists()
