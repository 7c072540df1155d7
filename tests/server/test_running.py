import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx2
import psutil
import psycopg
import pytest
from sqlalchemy import event
from support import memserv
from support.server import KEY, MEMORIES, Server
from support.user import wait_for

from foreword.team.server.backend import Backend
from foreword.team.server.database import open_store
from foreword.team.server.keys import Caller
from foreword.team.server.memories import ServedMemories
from foreword.team.server.schemas import Add, Search
from foreword.team.server.search.index import open_index


def test_it_does_not_start_without_a_key(user):
    done = user.run("serve", "--port", "0", env={"MEM0_API_KEY": " "}, check=False)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "MEM0_API_KEY" in done.stderr


def test_it_is_on_loopback_apart_from_the_users_data_and_locks_out_guessers(user, launch):
    server = launch().ready()
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]
    server.admin.add("Only on the server")
    assert not (user.data / "foreword.db").exists()

    guesser = server.client("wrong")
    guesses = [guesser.get(MEMORIES, headers={"X-Forwarded-For": f"10.0.0.{n}"}) for n in range(11)]
    assert [guess.status_code for guess in guesses] == [401] * 10 + [429]
    assert 0 < int(server.admin.get(MEMORIES).headers["Retry-After"]) <= 60


def test_a_killed_server_loses_no_write_that_it_acknowledged(launch):
    server, acknowledged, numbers = launch().ready(), {}, itertools.count()

    def write():
        with suppress(httpx2.TransportError):
            for number in numbers:
                text = f"parcel p{number}x"
                acknowledged[server.admin.add(text, dedup=False)] = text

    writers = [threading.Thread(target=write) for _ in range(4)]
    for writer in writers:
        writer.start()
    wait_for(lambda: len(acknowledged) > 40)
    server.process.kill()
    for writer in writers:
        writer.join()
    api = launch().ready().admin
    for id, text in acknowledged.items():
        assert api.hits(text, limit=1)[0]["id"] == id


def test_a_deleted_memorys_words_leave_the_disk(user, launch):
    def indexed():
        with closing(open_store(user.data, server.env)) as store:
            return open_index(user.data, store).words().segments.frequency("zqxjkv")

    server = launch().ready()
    ids = [server.admin.add(text) for text in ("okapi", "zqxjkv")]
    for id, count in zip(ids, (1, 0), strict=True):
        server.admin.ok("DELETE", f"/{id}")
        server.close()
        server = launch().ready()  # a running server gathers deletions for a minute
        assert indexed() == count
    assert b"zqxjkv" not in user.stored_bytes()


def test_two_replicas_store_one_add_once(launch):
    replicas = [server.ready().admin for server in (launch(), launch())]
    bodies = [{"content": f"crate c{number}x"} for number in range(12)]
    bodies.append({"messages": [{"role": "user", "content": "Never push to main."}]})
    with ThreadPoolExecutor(6) as pool:
        for body in bodies:
            sent = [pool.submit(api.ok, "POST", json=body) for api in replicas * 3]
            assert sum(len(reply.result()["results"]) for reply in sent) == 1
    for api in replicas:
        assert len(api.listed()) == len(bodies)
        assert len(api.found("crate", limit=50)) == 12


def test_memories_from_before_the_model_are_found_by_meaning_once_it_is_there(user, launch, model):
    query, text = "which automobile do I own?", "My car is a red Volvo"
    user.configure(embedding=None)  # wanted, but the user is offline
    early = launch().ready()
    early.admin.add(text)
    early.admin.add("Tax returns are due in April")
    assert (early.admin.found(query), early.admin.found("red car")) == ([], [text])
    wait_for(lambda: "by words alone" in early.log())
    early.close()
    user.configure(embedding={"model": model})
    api = launch().ready().admin
    wait_for(lambda: api.get("/healthz").json()["search"] == "words and meaning")
    assert api.found(query) == [text]
    id = api.add("The puppy needs feeding twice daily")
    assert [hit["id"] for hit in api.hits("dog food")] == [id]
    api.ok("PUT", f"/{id}", json={"content": "Violin lessons start in autumn"})
    assert api.hits("dog food") == []
    assert [hit["id"] for hit in api.hits("music class")] == [id]
    assert api.hits("music class", user_id="another") == []
    tagged = api.add("The cello needs new strings", run_id="r1")
    for number in range(20):
        api.add(f"Music class number {number}", dedup=False)
    assert [hit["id"] for hit in api.hits("music class", run_id="r1")] == [tagged]


def test_a_memserv_store_moves_in_with_its_ids_dates_and_tags_and_only_once(launch):
    with closing(memserv.Memserv()) as old:
        ids = [old.put(f"fact f{n}x\0", metadata={"source": "chatgpt"}) for n in range(120)]
        server = launch("--copy-from", old.url, MEM0_API_KEY=memserv.KEY).ready()
        api = server.client(memserv.KEY)
        assert "Copied 120" in server.log()
        (hit,) = api.hits("f7x", source="chatgpt", limit=1)
        assert (hit["id"], hit["created_at"]) == (ids[7], memserv.DATE)
        api.ok("DELETE", f"/{ids[7]}")
        server.close()
        assert "Copied 0" in launch("--copy-from", old.url, MEM0_API_KEY=memserv.KEY).ready().log()


def test_an_add_reads_few_rows_where_one_user_has_them_all(user, local):
    """SQLite's count of steps, unlike a time, is the same on every machine."""

    def steps_of_adding(word):
        mine.search(Search(query=word))  # which brings the index up to date
        before = next(steps)
        mine.add(Add(content=f"The {word} queue drains at night"))
        mine.add(Add(messages=[{"role": "user", "content": f"Never push to the {word} branch."}]))
        return next(steps) - before

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: next(steps) < 0, 10)

    steps = itertools.count()
    with closing(open_store(user.data, {})) as store:
        event.listen(store.engine, "checkout", count_steps)
        mine = ServedMemories(Backend(local(), store), Caller("ana"))
        for number in range(500):
            mine.add(Add(content=f"queue branch q{number}x", dedup=False))
            if number == 50:
                among_few = steps_of_adding("first")
        assert steps_of_adding("second") < 1.5 * among_few


@pytest.mark.postgres
def test_an_old_pgvector_is_refused(user, postgres):
    database = postgres.new_database()
    with psycopg.connect(database) as connection:
        connection.execute("CREATE EXTENSION vector")
        connection.execute("UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'")
    user.configure(embedding=None)
    env = {"MEM0_API_KEY": KEY, "FOREWORD_DATABASE_URL": database}
    assert "0.7.4 is too old" in user.run("serve", "--port", "0", env=env, check=False).stderr


@pytest.mark.postgres
def test_it_outlasts_a_restart_of_postgresql(user, postgres):
    with closing(Server(user, database=postgres.new_database()).launch()) as server:
        api = server.ready().admin
        api.add("Still here")
        postgres.stop()
        try:
            health, listing = api.get("/healthz"), api.get(MEMORIES)
        finally:
            postgres.start()
        assert (health.status_code, health.json()["ok"]) == (503, False)
        assert (listing.status_code, listing.json()["error"]) == (503, "backend_unavailable")
        assert api.found("still here") == ["Still here"]
        assert KEY not in server.log()
