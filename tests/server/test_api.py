import hashlib

import pytest
from support.server import MEMORIES

from foreword.team.server.search.keyword import KEYWORD_STEPS

SECRET = "ghp_" + "Zx81kQ4mVb7TnR2sLp9WcY3dHf6JgA5eUo0i"
PAST, FUTURE = "2020-01-01T00:00:00", "2999-01-01T00:00:00Z"


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def test_content_comes_back_as_given_in_memservs_shape(api):
    text = "Die Größe  der Warteschlange\r\nist 队列."
    added = api.ok("POST", json={"content": text, "agent_id": "cli", "unknown": 1})
    (new,) = added["results"]
    assert added == {"results": [{"id": new["id"], "memory": text, "event": "ADD"}]}
    item = api.ok("GET", f"/{new['id']}")
    assert item.pop("created_at") == item.pop("updated_at")
    assert item == {
        "id": new["id"],
        "memory": text,
        "hash": hashlib.md5(text.encode()).hexdigest(),
        "score": None,
        "user_id": api.user_id,
        "agent_id": "cli",
        "metadata": {
            "content_fp": hashlib.sha256(" ".join(text.lower().split()).encode()).hexdigest()
        },
    }


def test_secrets_leave_text_and_metadata(api):
    tags = {"note": [f"was {SECRET}"], "password": "q7Lm2" + "Xv9pR4t", "title": "Deploys"}
    id = api.add(f"Deploy with {SECRET} on Fridays", metadata=tags, agent_id=SECRET, run_id=SECRET)
    api.ok("PUT", f"/{id}", json={"content": f"Deploy with {SECRET} on Mondays"})
    everything = str([api.ok("GET", f"/{id}"), api.ok("GET", f"/{id}/history")])
    assert "Mondays" in everything and "Deploys" in everything
    assert SECRET not in everything and tags["password"] not in everything


def test_a_repeat_in_other_case_and_spacing_is_not_stored_unless_asked(api):
    id = api.add("Invoices are numbered by year")
    again = api.ok("POST", json={"content": " invoices are  NUMBERED by year\n", "run_id": "r"})
    assert again == {"results": [], "deduplicated": True, "memory_id": id}
    copy = api.add("Invoices are numbered by year", dedup=False)
    assert copy != id
    assert api.ok("GET", f"/{copy}")["metadata"] is None


def test_content_that_nearly_repeats_another_is_still_stored(api):
    texts = ["Always run the linter before a commit", "Run the linter before a commit!"]
    for text in texts:
        api.add(text)
    assert api.listed() == texts


def test_a_conversation_keeps_its_rule_and_not_its_chatter(api):
    messages = turns(
        "thanks, can you open the file?",
        "Opened it.",
        "From now on always use pnpm instead of npm in this repository.",
    )
    body = {"messages": messages, "agent_id": "claude-code:hook", "metadata": {"source": "agent"}}
    (new,) = api.ok("POST", json=body)["results"]
    assert "pnpm" in new["memory"]
    assert api.ok("POST", json=body)["memory_id"] == new["id"]
    longer = body | {"messages": messages + turns("ok")}
    assert api.ok("POST", json=longer) == {"results": []}
    assert api.listed(source="agent", agent_id="claude-code:hook") == [new["memory"]]


def test_a_transcript_sent_again_brings_back_nothing_deleted_and_both_versions_stay(api):
    rules = turns("Always expire sessions after 12 hours.", "Ok.", "Never push to main.")
    first, pushing = api.ok("POST", json={"messages": rules})["results"]
    api.ok("DELETE", f"/{pushing['id']}")
    amended = "Change of plan: sessions now expire after 24 hours."
    api.add(amended)
    assert api.ok("POST", json={"messages": rules + turns("go on")}) == {"results": []}
    assert sorted(api.found("sessions expire after")) == [first["memory"], amended]


def test_facts_that_look_alike_all_stay_findable(api):
    texts = [f"The marker is {word}" for word in ("alpha", "beta", "17", "18")]
    texts += [f"fact number {n} about the marker" for n in range(3)]
    texts += ["Alice prefers tea", "Alice prefers jazz", "The deploy marker is gamma"]
    for text in [*texts, "We no longer deploy with Docker; we use systemd"]:
        api.add(text)
    assert sorted(api.found("marker or Alice", limit=50)) == sorted(texts)


def test_a_copy_made_with_no_dedup_makes_no_later_add_a_repeat(api):
    api.add("Standups are at ten", dedup=False)
    id = api.add("Standups are at ten")
    assert api.ok("POST", json={"content": "Standups are at ten"})["memory_id"] == id


def test_keyword_search_looks_past_the_newest_candidates_and_follows_edits(api):
    old = api.add("pipeline 队列", run_id="r", metadata={"created_at": PAST})
    ids = [api.add(f"pipeline {n}", dedup=False) for n in range(KEYWORD_STEPS[0] + 2)]
    assert [hit["id"] for hit in api.hits("PELIN", mode="keyword", limit=3)] == ids[:-4:-1]
    for narrowing in ({"query": "pi", "run_id": "r"}, {"query": "队"}):
        assert [hit["id"] for hit in api.hits(mode="keyword", **narrowing)] == [old]
    api.ok("PUT", f"/{old}", json={"content": "conveyor"})
    assert (api.found("队", mode="keyword"), api.found("vey", mode="keyword")) == ([], ["conveyor"])


def test_an_imported_highlight_retires_no_decision(api):
    api.add("Sessions expire after 12 hours")
    api.add("Sessions now expire after 24 hours", agent_id="import:readwise")
    assert len(api.found("sessions")) == 2


def test_search_leaves_out_the_unrelated_the_expired_and_the_rejected(api):
    api.add("Backups go to the cold bucket", metadata={"expires_at": FUTURE})
    api.add("The backups drill was in March", metadata={"expires_at": PAST})
    api.add("Backups seem pointless", metadata={"review_status": "rejected"})
    api.add("Lunch is at noon", metadata={"expires_at": "soon"})
    assert api.ok("POST", json={"content": "Backups seem pointless"})["deduplicated"]
    assert api.found("backups") == ["Backups go to the cold bucket"]
    assert len(api.found("backups", exclude_expired=False)) == 2
    assert api.found("backups", review_status="rejected") == ["Backups seem pointless"]
    assert len(api.listed()) == 4
    assert len(api.listed(exclude_expired=True)) == 3


def test_an_everyday_word_of_a_prompt_finds_nothing(api):
    text = "We use the new queue for billing"
    api.add(text)
    assert api.found("please use a new font in the footer") == []
    assert api.found("use") == api.found("the new one") == api.found("is billing slow?") == [text]


def test_a_filter_finds_its_one_memory_among_many_better_matches(api):
    api.add("An old and rather long remark that mentions the gateway in passing", run_id="r1")
    for number in range(40):
        api.add(f"gateway gateway {number}", dedup=False)
    assert len(api.found("gateway", run_id="r1")) == 1
    assert len(api.found("gateway", limit=30)) == 30


@pytest.mark.parametrize("query", ["100%_s", "ÉCOLE [N", "привет"])
def test_keyword_search_takes_any_text_literally_and_in_any_case(api, query):
    text = "ПРИВЕТ: 100%_SURE of the école [nord]"
    api.add(text, metadata={"source": "user", "id": "not the id"})
    api.add("100 is such an ecole n")
    (hit,) = api.hits(query, mode="keyword")
    assert (hit["memory"], hit["source"]) == (text, "user")
    assert hit["id"] != "not the id"
    assert not {"metadata", "score", "content_fp"} & set(hit)


def test_a_given_date_is_kept_and_recency_reorders_by_it(api):
    old = api.add("Kafka topic retention policy", metadata={"created_at": "2021-03-04T05:06:07"})
    new = api.add("Somebody mentioned Kafka at lunch")
    assert api.ok("GET", f"/{old}")["created_at"] == "2021-03-04T05:06:07.000000+00:00"
    query = "kafka topic retention"
    assert [hit["id"] for hit in api.hits(query)] == [old, new]
    recent = api.hits(query, recency_weight=0.9)
    assert [hit["id"] for hit in recent] == [new, old]
    assert recent[0]["rerank_score"] == pytest.approx(0.9, abs=0.01)


def test_pages_cover_every_memory_once(api):
    ids = sorted(api.add(f"note {n}", agent_id="pager", dedup=False) for n in range(5))
    pages = [
        api.ok("GET", params={"limit": 2, "offset": n, "agent_id": "pager"}) for n in (0, 2, 4)
    ]
    assert [item["id"] for page in pages for item in page["results"]] == ids
    assert [page["pagination"]["has_more"] for page in pages] == [True, True, False]


def test_an_edit_keeps_the_metadata_and_can_change_it(api):
    id = api.add("Ship on Tuesdays", metadata={"source": "user", "confidence": "low"})
    api.ok("PUT", f"/{id}", json={"content": "Release every fortnight"})
    assert api.found("fortnight", source="user", confidence="low") == ["Release every fortnight"]
    assert api.found("Tuesdays") == []
    api.ok("PUT", f"/{id}", json={"metadata": {"review_status": "rejected", "confidence": None}})
    assert api.found("fortnight") == []
    assert set(api.ok("GET", f"/{id}")["metadata"]) == {"source", "review_status", "content_fp"}
    history = api.ok("GET", f"/{id}/history")["history"]
    assert [(row["event"], row["old_memory"], row["new_memory"]) for row in history] == [
        ("ADD", None, "Ship on Tuesdays"),
        ("UPDATE", "Ship on Tuesdays", "Release every fortnight"),
    ]


def test_a_deleted_memory_leaves_no_text_in_its_history(api):
    id = api.add("The vault code is in the drawer")
    assert api.ok("DELETE", f"/{id}") == {"deleted": True, "memory_id": id}
    for method in ("GET", "PUT", "DELETE"):
        assert api.request(method, f"{MEMORIES}/{id}", json={"content": "x"}).status_code == 404
    history = api.ok("GET", f"/{id}/history")["history"]
    assert [row["is_deleted"] for row in history] == [False, True]
    assert "vault" not in str(history)
    assert api.found("vault") == []
    assert api.ok("GET", "/unknown/history") == {"history": []}


def test_bulk_delete_needs_a_filter_and_a_confirmation(api):
    api.add("Mine")
    id = api.add("Imported", metadata={"source": "chatgpt"})
    unfiltered = {"user_id": api.user_id, "source": "", "confirm": True}
    assert api.post(f"{MEMORIES}/delete_bulk", json=unfiltered).status_code == 422
    assert api.ok("POST", "/delete_bulk", json={"source": "chatgpt"}) == {
        "matched": 1,
        "deleted": 0,
        "dry_run": True,
        "has_more": False,
        "sample": [{"id": id, "memory": "Imported"}],
    }
    assert api.ok("POST", "/delete_bulk", json={"source": "chatgpt", "confirm": True})["deleted"]
    assert api.listed() == ["Mine"]
