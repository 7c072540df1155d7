import pytest
from playwright.sync_api import expect
from support.page import HOSTILE

pytestmark = pytest.mark.browser


def test_every_view_with_nothing_stored_by_keyboard(page, url):
    page.goto(url)
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    page.keyboard.press("2")
    expect(page.get_by_text("No memories here")).to_be_visible()
    page.keyboard.press("4")
    expect(page.get_by_text("No prompts were answered")).to_be_visible()
    expect(page.get_by_text("checks passed")).to_be_visible()
    page.keyboard.press("3")
    expect(page.get_by_role("heading", name="Try a prompt")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("fix refund_invoice\n")
    expect(page.locator("pre").first).to_contain_text("more than was paid")


def test_a_memory_is_edited_pinned_approved_and_forgotten(user, page, url):
    user.run("remember", f"Refunds are sent on Mondays {HOSTILE}")
    page.goto(f"{url}#memories")
    page.locator(".row", has_text=HOSTILE).click()
    page.get_by_label("The memory's text").fill("Refunds are sent on Fridays")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".timeline li")).to_have_count(2)
    page.get_by_role("button", name="Reject", exact=True).click()
    expect(page.locator(".row")).to_have_count(0)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".row")).to_have_count(1)
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    (stored,) = user.json("memory", "list")["results"]
    assert stored["text"] == "Refunds are sent on Fridays"
    assert (stored["pinned"], stored["review_status"]) == (True, "approved")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_text("is forgotten")).to_be_visible()
    assert user.json("memory", "list")["results"] == []


def test_an_agents_edit_is_shown_for_review_and_approved(user, page, url):
    (rule,) = user.json("remember", "Refunds are sent on Mondays")["results"]
    user.run("memory", "edit", rule["id"], "Refunds wait", env={"CLAUDECODE": "1"})
    page.goto(f"{url}#memories")
    expect(page.locator(".row", has_text="Refunds wait")).to_contain_text("note")
    page.get_by_label("Which memories").select_option("To review")
    page.locator(".row", has_text="later: Refunds wait").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing to review.")).to_be_visible()
