import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.page import serving_page

expect.set_options(timeout=30_000)


@pytest.fixture
def url(user):
    user.repository({"billing/refunds.py": REFUNDS, "billing/tax.py": "RATE = 20\n"})
    with serving_page(user) as link:
        yield link


@pytest.fixture
def page(url):
    """Fails the test if a script breaks, stored text runs, or anything else is fetched."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "install Chromium"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as b:
        page = b.new_page(locale="en-US", timezone_id="UTC")
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda line: _is_trouble(line) and trouble.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(url) or trouble.append(sent.url))
        yield page
        assert page.evaluate("window.ran") is None
        assert trouble == []


def _is_trouble(line):
    """A refused operation is not: the page shows its message."""
    return line.type == "error" and "status of 400" not in line.text


REFUNDS = '''def refund_invoice(invoice, amount):
    """Pay back part of an invoice."""
    if amount > invoice.total:
        raise ValueError("more than was paid")
    return invoice.total - amount
'''
