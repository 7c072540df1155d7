import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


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
