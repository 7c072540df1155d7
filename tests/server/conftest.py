"""Every test here runs on SQLite, and again on PostgreSQL under the `postgres` marker."""

import uuid
from contextlib import closing

import pytest
from support.postgres import Postgres
from support.server import Server
from support.user import User

from foreword.team.server.database import open_store
from foreword.team.server.keys import Keys


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres("fsync=off")) as running:
        yield running


@pytest.fixture(
    scope="session", params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]
)
def new_database(request):
    """Makes the URL of an empty database; None leaves the server to its default."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database


@pytest.fixture(scope="session")
def server(new_database, tmp_path_factory):
    """Shared, since it is slow to start. Tests keep apart by being different users."""
    user = User(tmp_path_factory.mktemp("server"))
    with closing(Server(user, database=new_database(), RATE_LIMIT_AUTH_FAILURES="0")) as running:
        yield running.launch().ready()


@pytest.fixture
def member(server):
    """Makes the client of a new user with a named key."""

    def make():
        name = uuid.uuid4().hex
        with closing(open_store(server.user.data, server.env)) as store:
            api = server.client(Keys(store).add(name, name))
        api.user_id = name
        return api

    return make


@pytest.fixture
def api(member):
    return member()


@pytest.fixture
def launch(user, new_database):
    """Launches servers of the test's own, all on one database."""
    database, servers = new_database(), []

    def one(*arguments, **env):
        servers.append(Server(user, *arguments, database=database, **env).launch())
        return servers[-1]

    yield one
    for running in servers:
        running.close()
