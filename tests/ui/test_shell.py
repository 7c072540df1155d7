"""What all views share: the address, projects, warnings and errors."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.page import import_sessions, overflowing, serving_page
from support.sessions import Session

pytestmark = pytest.mark.browser


@pytest.fixture
def shop(user, url):
    """A second project, whose folder and remote have different names."""
    here = user.cwd
    folder = user.repository(name="checkout", remote="git@example.com:acme/shop.git")
    user.prompt("Put the walrus in the basket", "basket")
    user.settle()
    user.cwd = here
    return folder


def test_the_address_keeps_the_place_through_a_reload_and_back(user, page, url, shop):
    user.prompt("Refund the walrus")
    user.settle()
    page.goto(url)
    search, project = page.get_by_label("Search the history"), page.get_by_label("Project")
    search.fill("walrus")
    expect(page.locator(".row mark")).to_have_text("walrus")
    project.select_option(label="shop")
    page.locator(".row", has_text="basket").click()
    page.reload()
    expect(page.locator(".found")).to_contain_text("in the basket")
    expect(page.locator(".row[aria-current]")).to_contain_text("basket")
    expect(search).to_have_value("walrus")
    page.get_by_role("link", name="Memories").click()
    expect(project).to_have_value("example.com/acme/shop")
    page.go_back()
    expect(page.locator(".found")).to_be_visible()
    page.go_back()
    page.go_back()
    expect(page.locator(".row .title")).to_have_text("Refund the walrus")
    expect(project).to_have_value("")
    page.go_back()
    expect(search).to_have_value("")


def test_a_project_has_one_name_and_hits_name_theirs(user, page, url, shop):
    user.run("project", "rename", "Billing")
    page.goto(f"{url}#sessions?project=all&q=walrus")
    expect(page.locator("option")).to_have_text(["Billing", "shop", "All projects"])
    expect(page.locator(".row .meta")).to_contain_text("shop ·")
    user.run("project", "join", "shop")
    expect(page.locator("option")).to_have_text(["Billing", "All projects"])
    expect(page.locator(".row .meta")).to_contain_text("Billing ·")
    page.locator(".row").click()
    expect(page.locator(".heading")).to_contain_text("Billing ·")


def test_with_no_history_the_next_step_is_shown(page, url):
    page.goto(url)
    expect(page.locator(".list code")).to_have_text(["foreword install", "foreword import"])


def test_an_empty_project_leads_to_another_even_if_its_folder_is_gone(page, url, shop):
    shutil.rmtree(shop)
    page.goto(url)
    page.get_by_role("link", name="shop (1 session)").click()
    expect(page.locator(".message")).to_contain_text("Put the walrus in the basket")


def test_a_fault_in_recording_is_shown_on_every_view_until_it_clears(user, page, url):
    user.prompt("before")
    user.settle()
    page.goto(url)
    expect(page.locator(".row")).to_have_count(1)
    fault = page.locator(".warnings .fault", has_text="not being recorded")
    with closing(sqlite3.connect(user.data / "foreword.db", isolation_level=None)) as database:
        database.execute("ALTER TABLE forgotten_sessions RENAME TO elsewhere")
        user.prompt("during")
        for view in page.locator("nav a").all():
            view.click()
            expect(fault).to_contain_text("no such table")
        database.execute("ALTER TABLE elsewhere RENAME TO forgotten_sessions")
    user.prompt("after")
    expect(fault).to_have_count(0)
    user.run("pause")
    expect(page.locator(".warnings")).to_contain_text("Recording is paused")


def test_a_link_to_nothing_gives_a_message_and_a_way_on(user, page, url):
    user.prompt("Keep this one")
    user.prompt("Forget this one", "gone")
    user.run("history", "forget", "gone")
    for address in ("sessions/claude-code:gone", "sessions/100%", "sessions?project=nowhere"):
        page.goto(f"{url}#{address}")
        alert = page.locator("main").get_by_role("alert")
        expect(alert).to_contain_text("There is no")
        alert.get_by_role("link").click()
        expect(page.locator(".message")).to_contain_text("Keep this one")
    page.goto(f"{url}#nonsense/%E0?rows=x")
    expect(page.locator(".message")).to_contain_text("Keep this one")


def test_escape_clears_the_search_and_a_late_answer_is_dropped(user, page, url):
    user.prompt("Refund the walrus")
    user.settle()
    page.goto(url)
    held = []
    page.route("**/history.search", lambda route: held.append(route))
    search = page.get_by_label("Search the history")
    with page.expect_request("**/history.search"):
        search.fill("xqzzvk")
    with page.expect_response("**/history.sessions"):
        search.press("Escape")
    expect(search).to_have_value("")
    page.evaluate("""() => new MutationObserver(() => {
        window.stale ||= document.body.textContent.includes("Nothing matches");
    }).observe(document.body, { childList: true, subtree: true })""")
    with page.expect_request_finished(lambda request: request.url.endswith("history.search")):
        held[0].continue_()
    user.prompt("A later session", "s2")
    expect(page.locator(".row")).to_have_count(2)
    assert not page.evaluate("window.stale")


def test_thousands_of_sessions_are_paged_and_searched_by_keyboard(user, page, url):
    import_sessions(user, ["the walrus migration", *(f"task {n}" for n in range(2999))])
    page.goto(url)
    expect(page.locator(".more")).to_contain_text("50 of 3,000 sessions")
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator(".row")).to_have_count(100)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".row").nth(50)).to_be_focused()
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator(".row[aria-current]")).to_be_in_viewport()
    page.keyboard.press("/")
    page.keyboard.type("walrus")
    expect(page.locator(".row")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".found")).to_contain_text("the walrus migration")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".detail")).to_be_focused()


def test_a_search_says_that_it_shows_the_best_hits_and_gives_more(user, page, url):
    import_sessions(user, [f"walrus number {n}" for n in range(60)])
    page.goto(f"{url}#sessions?q=walrus")
    expect(page.locator(".more")).to_contain_text("The best 50 matches")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".more")).to_have_text("60 matches")


def test_the_page_says_when_its_command_has_ended(user, page):
    tab = page.context.browser.new_page()
    with serving_page(user) as url:
        tab.goto(url)
        expect(tab.get_by_text("No sessions yet")).to_be_visible()
        expect(tab.get_by_text("no longer updates")).to_be_hidden()
    expect(tab.get_by_text("no longer updates")).to_be_visible()


def test_every_view_with_nothing_stored_by_keyboard(page, url):
    page.goto(url)
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    page.keyboard.press("2")
    expect(page.get_by_text("No memories yet")).to_be_visible()
    page.keyboard.press("4")
    expect(page.get_by_text("No prompts were answered")).to_be_visible()
    expect(page.get_by_text("checks passed")).to_be_visible()
    page.keyboard.press("3")
    expect(page.get_by_role("heading", name="Try a prompt")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("fix refund_invoice\n")
    expect(page.locator("pre").first).to_contain_text("more than was paid")


def test_nothing_runs_off_a_phones_screen(user, page, url):
    long = "unbroken" * 40
    session = Session(user, long[:100])
    user.run("project", "rename", long[:100])
    user.run("remember", f"Always use {long}")
    session.prompt(f"fix refund_invoice {long}")
    session.shell(f"echo {long}", long)
    session.answer(f"| a | b |\n|-|-|\n| {long} | `{long}` |\n\n```\n{long}\n```")
    user.settle()
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(url)
    expect(page.locator(".row")).to_be_visible()
    assert overflowing(page) == []
    assert len({tab.bounding_box()["y"] for tab in page.locator("nav a").all()}) == 1
    page.locator(".row").click()
    page.locator(".step summary").click()
    expect(page.locator(".list")).to_be_hidden()
    assert overflowing(page) == []
    page.get_by_role("link", name="Back to the list").click()
    expect(page.locator(".row")).to_be_visible()
    for view, last in (("memories", ".row"), ("try", "textarea"), ("results", ".check")):
        page.goto(f"{url}#{view}")
        expect(page.locator(last).first).to_be_visible()
        assert overflowing(page) == []
