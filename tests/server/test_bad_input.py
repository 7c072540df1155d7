import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.server import KEY, MEMORIES
from support.user import BIN

from foreword.team.server.sanitize import MAX_BODY_BYTES, cleaned_json

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{}",
        b"[1]",
        b'{"content": " "}',
        b'{"content": "cut',
        b'{"content": "a", "metadata": {"n": NaN}}',
        b'{"content": "a", "metadata": {"n": 1e999}}',
        b'{"content": "a", "metadata": {"repository": [1]}}',
        b'{"messages": [{"role": "\\ud800", "content": "a"}]}',
        b'{"content": "a", "metadata": {"n": ' + b"[" * 40 + b"]" * 40 + b"}}",
        b"[" * 200_000,
        json.dumps({"content": "a" * 100_001}).encode(),
        json.dumps({"content": "a", "agent_id": "a" * 257}).encode(),
        json.dumps({"content": "a", "metadata": {"a": "a" * 70_000}}).encode(),
    ],
    ids=lambda body: body[:50].decode(),
)
def test_a_bad_add_is_refused_and_stores_nothing(api, body):
    response = api.post(MEMORIES, content=body, headers=JSON)
    assert response.status_code == 422
    assert response.json()["detail"]
    assert api.listed() == []


def test_nul_and_lone_surrogates_are_replaced_everywhere(api):
    odd, clean = "a\0b\ud800c", "a\ufffdb\ufffdc"
    body = {"content": f"zebra {odd}", "agent_id": odd, "metadata": {odd: [odd], "source": odd}}
    api.ok("POST", content=b"\xef\xbb\xbf" + json.dumps(body).encode(), headers=JSON)
    for mode in ("semantic", "keyword"):
        search = json.dumps({"query": f"zebra {odd}", "source": odd, "mode": mode})
        (hit,) = api.ok("POST", "/search", content=search, headers=JSON)["results"]
        assert (hit["memory"], hit["agent_id"]) == (f"zebra {clean}", clean)
    assert api.get(f"{MEMORIES}?agent_id=a%00b%ED%A0%80").status_code == 200
    assert api.get(f"{MEMORIES}/a%00b%ED%A0%80").status_code == 404


@pytest.mark.parametrize("date", ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59.999999", 7])
def test_a_date_at_the_edge_of_the_calendar_spoils_no_listing(api, date):
    api.add("Dated", metadata={"created_at": date})
    assert api.listed() == ["Dated"]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_the_limit_is_refused(api, is_chunked):
    body = b" " * (MAX_BODY_BYTES + 1)
    response = api.post(MEMORIES, content=iter([body]) if is_chunked else body, headers=JSON)
    assert response.status_code == 413


def test_the_open_routes_tell_nothing_of_the_memories(server, api):
    id = api.add("Private")
    api.ok("GET", f"/{id}")
    anyone = server.client("none")
    assert anyone.get("/healthz", headers={"X-Request-Id": "r-1"}).headers["X-Request-Id"] == "r-1"
    metrics = anyone.get("/metrics").text
    assert 'http_requests_total{method="GET",path="/api/v1/memories/{memory_id}"' in metrics
    assert "http_request_duration_seconds_bucket" in metrics
    assert id not in metrics
    assert anyone.get("/docs").json()["openapi"]


def test_generated_requests_get_only_the_documented_answers(server, tmp_path):
    command = [BIN / "schemathesis", "run", f"{server.url}/openapi.json", "--seed", "1", "-n", "15"]
    command += ["--checks", "all", "--header", f"Authorization: Bearer {KEY}"]
    command += ["--exclude-checks", "use_after_free"]  # a memory's history outlives it
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@given(st.dictionaries(st.text(st.characters()), st.lists(st.text(st.characters()))))
def test_cleaned_json_is_always_storable(value):
    cleaned = json.loads(cleaned_json(json.dumps(value).encode()))
    assert b"\0" not in "".join(key + "".join(texts) for key, texts in cleaned.items()).encode()
