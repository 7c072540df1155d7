"""What the agent was given, Try a prompt, and Results."""

import math
import re
import sqlite3
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.chats import days_ago, import_chat
from support.given import late_prompt, prompt_at
from support.page import HOSTILE

pytestmark = pytest.mark.browser

REFUND = "fix refund_invoice in refunds.py"
RULE = f"Always store money as integer cents {HOSTILE}"
FACT = "The staging database lives on port 5433."
QUESTION = "Which port is the staging database on?"


def open_session(page, url, name="s1"):
    page.goto(f"{url}#sessions/claude-code:{name}")
    return page.locator(".given")


def read_refunds(user, **fields):
    path = {"file_path": str(user.cwd / "billing/refunds.py")}
    user.event("PostToolUse", tool_name="Read", tool_input=path, tool_use_id="t1", **fields)


def try_prompt(page, text):
    page.get_by_label("Prompt", exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_prompt_at_the_end_of_a_second_does_not_shift_the_later_ones(user, page, url):
    prompt_at(user, "ok", math.floor(time.time()) - 0.005)
    user.prompt(REFUND)
    read_refunds(user)
    user.prompt("thanks")
    open_session(page, url)
    under = page.locator("article.message.user + .given")
    expect(under).to_have_text([re.compile(t) for t in ("nothing", "refunds.py.*used", "nothing")])
    expect(under.get_by_text("used", exact=True)).to_be_visible()
    expect(under.locator(".why i").first).to_be_hidden()
    under.get_by_text("Why").click()
    expect(under.locator(".why i").first).to_be_visible()


def test_a_rule_is_shown_as_text_with_a_link_until_it_is_forgotten(user, page, url):
    (rule,) = user.json("remember", RULE)["results"]
    user.event("SessionStart", source="startup")
    user.prompt("ok")
    given = open_session(page, url).first
    expect(given).to_contain_text("as the session started")
    expect(given).to_contain_text(RULE)
    expect(given).to_contain_text("first said on")
    given.get_by_role("link", name="Open the memory").click()
    expect(page).to_have_url(f"{url}#memories/{rule['id']}")
    expect(page.locator(".detail textarea")).to_have_value(RULE)
    page.go_back()
    user.run("memory", "forget", rule["id"])
    expect(given).to_contain_text("it was forgotten")
    expect(given.get_by_role("link")).to_have_count(0)


def test_an_excerpt_leads_to_its_words_and_a_restored_block_opens(user, page, url):
    import_chat(user, "old", FACT, "Noted.", start=days_ago(3))
    user.settle()
    user.prompt(QUESTION)
    user.event("SessionStart", source="compact")
    given = open_session(page, url)
    expect(given.last).to_contain_text("after the compaction")
    expect(given.last).to_contain_text("1 request of yours")
    given.last.get_by_text("The text").click()
    expect(given.last.get_by_text(QUESTION)).to_be_visible()
    excerpt = given.locator(".item", has_text=FACT)
    expect(excerpt).to_contain_text("You said")
    excerpt.get_by_role("link").click()
    expect(page.locator(".found")).to_contain_text(FACT)
    expect(page.locator(".found mark", has_text="5433")).to_be_visible()


def test_what_a_subagent_got_and_read_is_its_own_and_used(user, page, url):
    user.prompt("ok")
    user.event("PreToolUse", tool_name="Agent", tool_input={"prompt": REFUND})
    user.event("SubagentStart", agent_id="a1")
    read_refunds(user, agent_id="a1")
    given = open_session(page, url).last
    expect(given).to_contain_text("gave the subagent")
    expect(given.get_by_text("used", exact=True)).to_be_visible()
    expect(given).not_to_contain_text(re.compile("restored|bytes", re.IGNORECASE))


def test_a_tried_prompt_shows_standing_rules_and_the_text_of_what_is_left_out(user, page, url):
    user.run("remember", RULE)
    for way in ("wire", "card", "cheque", "cash"):
        user.run("remember", f"Some refunds are sent by {way}.", env={"CLAUDECODE": "1"})
    user.settle()
    page.goto(f"{url}#try")
    try_prompt(page, "How are refunds of money sent?")
    page.wait_for_url(re.compile("prompt="))
    page.reload()
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("How are refunds of money sent?")
    left_out = page.get_by_role("region", name="Left out")
    expect(page.get_by_role("region", name="start of every session")).to_contain_text(RULE)
    expect(left_out).not_to_contain_text("integer cents")
    note = left_out.locator(".item", has_text="Some refunds are sent by").first
    note.get_by_role("link", name="Open the memory").click()
    expect(page).to_have_url(re.compile("#memories/m-"))
    page.go_back()
    expect(left_out).to_be_visible()


def test_a_secret_in_a_tried_prompt_stays_out_of_the_address(page, url):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    page.goto(f"{url}#try")
    try_prompt(page, f"{REFUND} with {secret}")
    expect(page.get_by_role("region", name="this prompt")).to_contain_text("billing/refunds.py")
    assert "refund_invoice" in page.url
    assert secret not in page.url


def test_a_failed_try_says_so_and_can_be_tried_again(page, url):
    page.goto(f"{url}#try")
    refusal = {"error": "the daemon did not start"}
    page.route("**/recall.preview", lambda route: route.fulfill(status=400, json=refusal), times=1)
    try_prompt(page, REFUND)
    expect(page.get_by_role("alert").filter(has_text="The daemon did not start")).to_be_visible()
    expect(page.get_by_text("Looking…")).to_have_count(0)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("region", name="this prompt")).to_contain_text("billing/refunds.py")


def test_results_are_the_figures_of_the_command_and_a_missed_deadline_shows(user, page, url):
    user.run("remember", RULE)
    user.event("SessionStart", source="startup")
    user.prompt(REFUND)
    read_refunds(user)
    user.settle()
    late_prompt(user, "and the tax?", "late")
    expect(open_session(page, url, "late")).to_contain_text("missed its deadline")
    page.keyboard.press("4")
    expect(page.get_by_role("region", name="on target").locator(".figure")).to_have_text("100%")
    expect(page.locator(".results .warning")).to_contain_text("1 of 2 prompts missed the deadline")
    expect(page.locator(".rules")).to_contain_text(f"{RULE}given in 1 session")
    printed = " ".join(user.run("stats").stdout.split())
    tiles = page.locator(".tiles > section").all_inner_texts()
    assert len(tiles) == 6
    assert [tile for tile in tiles if " ".join(tile.split()) not in printed] == []


def test_results_without_prompts_give_the_next_step_or_other_projects(user, page, url):
    page.goto(f"{url}#results")
    expect(page.locator(".results")).to_contain_text("run foreword install")
    expect(page.locator(".tiles, .chart")).to_have_count(0)
    user.repository(name="other")
    user.prompt("ok")
    page.get_by_role("link", name="See 1 prompt in other projects").click()
    expect(page.locator(".tiles").first).to_be_visible()


def test_results_put_broken_recording_first(user, page, url):
    user.settle()
    user.run("history", "list")
    with closing(sqlite3.connect(user.data / "foreword.db", isolation_level=None)) as database:
        database.execute("ALTER TABLE forgotten_sessions RENAME TO elsewhere")
    user.prompt(REFUND)
    page.goto(f"{url}#results")
    fault = page.locator(".check.fault", has_text="recording").first
    expect(fault).to_contain_text("no such table")
    assert fault.bounding_box()["y"] < page.locator(".results").bounding_box()["y"]
