import asyncio
import uuid

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support.server import KEY, MEMORIES


def call_tools(server, key, *calls):
    async def session():
        headers = {"Authorization": f"Bearer {key}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
        ):
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(session())


@pytest.fixture
def shared(server):
    """The tags that share a memory for a new repository."""
    tags = {"repository": f"example.com/team/{uuid.uuid4().hex}", "shared": True}
    yield tags
    for item in server.admin.ok("GET", params={"limit": 100})["results"]:
        server.admin.ok("DELETE", f"/{item['id']}")


@pytest.mark.parametrize("header", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": KEY}])
def test_no_route_answers_without_a_key(server, header):
    with httpx2.Client(base_url=server.url, trust_env=False) as stranger:
        paths = stranger.get("/openapi.json").json()["paths"]
        routes = [(m, path) for path in paths if path.startswith("/api") for m in paths[path]]
        assert len(routes) == 8
        for method, path in [*routes, ("POST", "/mcp"), ("POST", "/mcp/")]:
            response = stranger.request(method, path, headers=header, json={})
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_web_page_is_no_client(api):
    origin = {"Origin": "http://page.example"}
    assert api.post("/mcp", json={}, headers=origin).status_code == 403
    assert "Access-Control-Allow-Origin" not in api.get(MEMORIES, headers=origin).headers


def test_mcp_opens_no_stream_and_answers_broken_json_in_its_own_terms(api):
    with api.stream("GET", "/mcp", headers={"Accept": "text/event-stream"}) as stream:
        assert (stream.status_code, stream.headers["Allow"]) == (405, "POST")
    broken = api.post("/mcp", content=b'{"jsonrpc"', headers={"Content-Type": "application/json"})
    assert (broken.status_code, broken.json()["error"]["code"]) == (400, -32700)


@pytest.mark.parametrize("tags", [{}, {"shared": True}, {"repository": "example.com/team/api"}])
def test_another_users_private_memory_is_on_no_route(member, tags):
    ana, ben = member(), member()
    id = ana.add("My salary review is in June", agent_id="a", metadata=tags)
    for narrowing in ({}, {"user_id": ana.user_id}, {"repository": "example.com/team/api"}):
        assert ben.listed(**narrowing) == []
        assert ben.found("salary", **narrowing) == []
        assert ben.found("salary", mode="keyword", **narrowing) == []
    for method in ("GET", "PUT", "DELETE"):
        assert ben.request(method, f"{MEMORIES}/{id}", json={"content": "x"}).status_code == 404
    assert ben.ok("GET", f"/{id}/history") == {"history": []}
    assert ben.ok("POST", "/delete_bulk", json={"agent_id": "a", "confirm": True})["matched"] == 0
    as_ana = {"user_id": ana.user_id, "agent_id": "a", "content": "x"}
    assert ben.post(f"{MEMORIES}/delete_bulk", json=as_ana).status_code == 403
    assert ben.post(MEMORIES, json=as_ana).status_code == 403
    assert ben.add("My salary review is in June", metadata=tags) != id
    assert ana.found("salary") == ["My salary review is in June"]


def test_another_users_private_memory_is_in_no_tool(server, member):
    ana, ben = member(), member()
    id = ana.add("My salary review is in June")
    results = call_tools(
        server,
        ben.key,
        ("search_memories", {"query": "salary"}),
        ("search_memories", {"query": "salary", "mode": "keyword"}),
        ("list_memories", {}),
        ("get_memory", {"memory_id": id}),
        ("update_memory", {"memory_id": id, "content": "x"}),
        ("delete_memory", {"memory_id": id}),
    )
    assert [result.is_error for result in results] == [False] * 3 + [True] * 3
    assert "salary" not in str(results)
    assert ana.listed() == ["My salary review is in June"]


def test_the_tools_give_the_rest_bodies(server, api):
    id = api.add("Queues drain at night")
    api.add("A long document. " * 4000)
    results = call_tools(
        server,
        api.key,
        ("add_memory", {"content": "queues drain at night"}),
        ("update_memory", {"memory_id": id, "content": "Queues drain at dawn"}),
        ("search_memories", {"query": "queues"}),
        ("list_memories", {}),
        ("add_memory", {"content": "a" * 100_001}),
    )
    repeat, _, found, page, _ = (result.structured_content for result in results)
    assert repeat == {"results": [], "deduplicated": True, "memory_id": id}
    assert found["results"] == api.hits("queues") != []
    assert page == api.ok("GET")
    assert "100000" in results[-1].content[0].text


def test_metadata_that_a_model_gives_as_a_string_is_checked_too(server, api):
    texts = ['{"n": NaN}', '{"note": "\\u0000\\ud800"}']
    calls = [("add_memory", {"content": "Noted", "metadata": text}) for text in texts]
    assert [result.is_error for result in call_tools(server, api.key, *calls)] == [True, False]
    assert api.hits("noted")[0]["metadata"]["note"] == "\ufffd\ufffd"


def test_a_shared_memory_is_read_by_the_team_and_changed_by_its_owner(member, shared):
    ana, ben = member(), member()
    id = ana.add("Migrations need a second reviewer", metadata=shared)
    assert ben.found("migrations", repository=shared["repository"])
    assert ben.found("migrations", repository="example.com/team/other") == []
    assert ben.listed(repository="example.com/team/other") == []
    assert ben.delete(f"{MEMORIES}/{id}").status_code == 403
    assert ben.put(f"{MEMORIES}/{id}", json={"content": "x"}).status_code == 403
    for is_shared in (False, True):
        ana.ok("PUT", f"/{id}", json={"metadata": {"shared": is_shared}})
        assert bool(ben.found("migrations")) == is_shared
        assert ana.found("migrations")


def test_one_text_is_stored_for_each_repository(api):
    for repository in ("example.com/a", "example.com/b", None):
        api.add("Use tabs", metadata={"repository": repository})
    assert len(api.hits("tabs", repository="example.com/a")) == 2


def test_the_admin_key_acts_as_the_user_that_it_names(server, api):
    server.admin.add("Written for them", user_id=api.user_id)
    assert api.listed() == server.admin.listed(user_id=api.user_id) == ["Written for them"]
    assert server.admin.found("written", user_id=api.user_id) == ["Written for them"]
    assert "Written for them" not in server.admin.listed()


def test_a_key_is_stored_hashed_and_dies_when_revoked(server):
    def keys(*arguments, **options):
        return server.user.run("keys", *arguments, env=server.env, **options)

    key = keys("add", "ana-laptop", "--user", "ana").stdout.strip()
    ana = server.client(key)
    assert ana.ok("GET", f"/{ana.add('Hello')}")["user_id"] == "ana"
    listing = keys("list").stdout
    assert "ana-laptop  ana" in listing
    assert key not in listing and key.encode() not in server.user.stored_bytes()
    keys("revoke", "ana-laptop")
    assert ana.get(MEMORIES).status_code == 401
