"""Reading a session on the page."""

import re

import pytest
from playwright.sync_api import expect
from support.page import HOSTILE
from support.sessions import YEAR_AGO, Session

pytestmark = pytest.mark.browser

FILLER = "\n\n".join(f"Paragraph {number} says little." for number in range(150))


def test_a_hit_opens_at_its_words_in_a_long_message_of_a_long_session(user, page, url):
    session = Session(user, hooks=False, start=YEAR_AGO)
    for number in range(400):
        session.prompt(f"Step {number}")
        deep = f"One walrus.\n\n{FILLER}\n\nThe **walrus** migration is done.\n\n{FILLER}"
        session.answer(deep if number == 200 else f"Done with {number}")
    user.run("import")
    page.goto(url)
    expect(page.locator(".pager").first).to_contain_text("1–300 of 800")
    page.get_by_label("Search the history").fill("walrus migration")
    page.locator(".row", has_text="migration").click()
    for _ in range(2):
        expect(page.locator(".found mark", has_text="migration")).to_be_in_viewport()
        expect(page.locator(".pager").first).to_contain_text("301–600 of 800")
        page.reload()
    page.get_by_role("link", name="Last").first.click()
    expect(page.locator(".message").last).to_contain_text("Done with 399")
    expect(page.locator(".message")).to_have_count(200)


def test_new_work_appears_without_disturbing_the_reader(user, page, url):
    session = Session(user)
    session.prompt(FILLER)
    for number in range(7):
        session.shell(f"make step{number}", f"built {number}")
    user.settle()
    page.goto(url)
    page.get_by_role("button", name="Show all").click()
    page.get_by_text("4 more tool calls").click()
    call = page.locator(".step summary", has_text="step5")
    call.click()
    scrolled = page.locator(".detail").evaluate("node => node.scrollTop")
    assert scrolled > 1000
    session.shell("make step7")
    user.prompt("Another session", "s2")
    expect(page.locator(".row")).to_have_count(2)
    expect(page.get_by_text("5 more tool calls")).to_be_visible()
    expect(page.get_by_text("built 5")).to_be_visible()
    expect(call).to_be_focused()
    assert page.locator(".detail").evaluate("node => node.scrollTop") == scrolled


def test_a_fork_says_so_and_a_resumed_session_shows_its_days(user, page, url):
    parent = Session(user, "parent", hooks=False, start=YEAR_AGO)
    parent.prompt("Use tabs.")
    parent.clock += 2 * 86400
    parent.prompt("Back again.")
    user.run("import")
    parent.fork("fork").prompt("Now with spaces.")
    user.settle()
    page.goto(url)
    expect(page.locator(".row", has_text="Now with spaces")).to_contain_text("fork")
    expect(page.locator(".divider", has_text="The fork begins here")).to_be_visible()
    page.get_by_role("link", name="an earlier session").click()
    expect(page.locator(".row[aria-current]")).to_contain_text("since Mar 4, 2025")
    expect(page.locator(".heading")).to_contain_text(re.compile(r"Mar 4\s–\s6, 2025"))
    expect(page.locator(".divider")).to_have_text("Mar 6, 2025")


def test_markdown_is_rendered_and_folded_and_loads_nothing(user, page, url):
    session = Session(user)
    session.prompt(f"Look at __init__.py\n---\n{HOSTILE}")
    links = "![a](http://example.com/a.png) [b](javascript:window.ran=1) [c](#memories)"
    session.answer(f"# Plan\n\n3. **one** `two`\n\n{links}\n\n{FILLER}\n\nThe end.")
    user.settle()
    page.goto(url)
    prompt, answer = page.locator(".message.user"), page.locator(".message.assistant")
    expect(prompt).to_contain_text(f"Look at __init__.py{HOSTILE}")
    expect(prompt.locator("h4, strong")).to_have_count(0)
    expect(answer.locator("h4, ol[start='3'] strong, code")).to_have_text(["Plan", "one", "two"])
    expect(answer.locator("a")).to_have_attribute("href", "http://example.com/a.png")
    expect(page.locator("main img")).to_have_count(0)
    assert answer.bounding_box()["height"] < 400
    answer.get_by_role("button", name="Show all").click()
    assert answer.bounding_box()["height"] > 3000


def test_a_tool_call_is_one_line_that_opens(user, page, url):
    session = Session(user)
    session.prompt("Run the tests")
    session.shell("pytest 🐘", "2 failed\nin refunds.py", failed=True)
    user.settle()
    page.goto(url)
    expect(page.locator(".step summary")).to_have_text("Bash failed pytest 🐘")
    expect(page.locator(".output")).to_be_hidden()
    page.locator(".step summary").press("Enter")
    expect(page.locator(".output")).to_have_text("2 failed\nin refunds.py", use_inner_text=True)
    session.tool("mcp__notes__add", {"title": "Refunds", "body": 'Say "no".\nThen stop.'})
    page.locator(".step summary", has_text="notes add").click()
    expect(page.get_by_text('Say "no". Then stop.', exact=True)).to_be_visible()


def test_a_change_to_a_task_says_what_became_of_it(user, page, url):
    session = Session(user)
    session.prompt("Go on")
    session.tool("TaskUpdate", {"taskId": "5", "status": "in_progress"})
    user.settle()
    page.goto(url)
    expect(page.locator(".step summary")).to_have_text("Plan task 5: in progress")


def test_input_that_was_shortened_is_still_shown_by_argument(user, page, url):
    session = Session(user)
    session.prompt("Rename it")
    old, new = 'say("old")\n' * 2000, 'say("new")\n' * 2000
    session.tool("Edit", {"file_path": "a.py", "old_string": old, "new_string": new, "all": True})
    user.settle()
    page.goto(url)
    page.locator(".step summary").click()
    names = ["file_path", "old_string", re.compile("characters left out"), "all"]
    expect(page.locator(".step .meta")).to_have_text(names)
    path, start, end, flag = page.locator(".step pre").all_inner_texts()
    assert (path, flag) == ("a.py", "true")
    assert old.startswith(start)
    assert end.endswith(new[-110:])
