"""The page can change any project's memories, but only under that project's own settings."""

import json

import httpx2
import pytest
from support.page import serving_page

REMOTE = "https://example.com/team/api.git"
PATTERNS = {".foreword.json": json.dumps({"redactPatterns": [r"ACME-\d+"]})}
SECRET, REDACTED = "Bill account ACME-77421 monthly.", "Bill account [REDACTED] monthly."


def post(user, operation, **arguments):
    with serving_page(user) as url, httpx2.Client(trust_env=False, timeout=60) as web:
        return web.post(f"{url}api/{operation}", json=arguments).json()


def start_project(user):
    """Returns the project's key and the id of its one rule."""
    user.repository(PATTERNS, remote=REMOTE)
    rule = user.json("remember", "Bill monthly.")["results"][0]["id"]
    return user.json("project", "list")["projects"][0]["key"], rule


@pytest.mark.parametrize("how", ["chosen", "all projects"])
def test_another_projects_patterns_hold(user, how):
    key, rule = start_project(user)
    user.repository(name="other")
    where = {"in_project": key} if how == "chosen" else {"everywhere": True}
    assert post(user, "memory.edit", id=rule, text=SECRET, **where)["text"] == REDACTED
    assert b"77421" not in user.stored_bytes()


def test_the_pages_own_checkout_keeps_its_patterns_when_another_was_used_later(user):
    key, _ = start_project(user)
    strict = user.cwd
    user.repository(name="second clone", remote=REMOTE)
    user.run("remember", "Deploy on Tuesdays.")
    user.cwd = strict
    assert post(user, "memory.add", text=SECRET, in_project=key)["text"] == REDACTED


def test_a_page_that_an_agent_started_makes_no_rule_in_any_project(user):
    key, rule = start_project(user)
    user.repository(name="other")
    user.env["CODEX_THREAD_ID"] = "t1"
    posing = {"in_project": key, "by_agent": False}
    note = post(user, "memory.add", text="Bill yearly.", replaces=rule, pin=True, **posing)
    assert (note["standing"], note["pinned"], note["superseded"]) == ("note", False, [])
    refused = post(user, "memory.review", id=note["id"], status="approved", replaces=rule, **posing)
    assert "only the user" in refused["error"]
