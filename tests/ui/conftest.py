import pytest
from support.page import serving_page


@pytest.fixture
def url(user):
    user.repository({"billing/refunds.py": REFUNDS, "billing/tax.py": "RATE = 20\n"})
    with serving_page(user) as link:
        yield link


REFUNDS = '''def refund_invoice(invoice, amount):
    """Pay back part of an invoice."""
    if amount > invoice.total:
        raise ValueError("more than was paid")
    return invoice.total - amount
'''
