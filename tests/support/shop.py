"""A small web shop, to rank."""

SHOP = {
    "shop/auth/throttle.py": '''\
"""Lock an account after repeated failed sign-in attempts."""

MAX_FAILURES = 5


class LoginThrottle:
    """Blocks brute force attacks on the login form."""

    def __init__(self):
        self.failures = {}

    def record_failure(self, username):
        self.failures[username] = self.failures.get(username, 0) + 1

    def is_locked(self, username):
        return self.failures.get(username, 0) >= MAX_FAILURES
''',
    "shop/auth/sessions.py": '''\
"""Session tokens and their expiry."""
import secrets
import time

LIFETIME = 12 * 3600


def create_session(store, user):
    token = secrets.token_hex()
    store[token] = (user, time.time() + LIFETIME)
    return token


def refresh_session(store, token):
    """Push the expiry of a session token into the future."""
    user, _ = store[token]
    store[token] = (user, time.time() + LIFETIME)
''',
    "shop/billing/invoices.py": '''\
"""Invoices."""
from shop.billing.tax import vat_rate


def invoice_total(lines, country):
    """The sum of all lines, with tax."""
    net = sum(line.price * line.quantity for line in lines)
    return round(net * (1 + vat_rate(country)), 2)


def render_invoice_pdf(invoice, canvas):
    for row, line in enumerate(invoice.lines):
        canvas.text(0, row, line.title)
    return canvas.finish()
''',
    "shop/billing/tax.py": '''\
"""Value added tax."""

RATES = {"DE": 0.19, "FR": 0.2}


def vat_rate(country):
    if country not in RATES:
        raise LookupError("no rate is known for this country")
    return RATES[country]
''',
    "shop/billing/refunds.py": '''\
"""Giving money back."""


def issue_refund(gateway, payment, amount):
    if amount > payment.amount:
        raise ValueError("cannot return more than was paid")
    return gateway.reverse(payment.id, amount)
''',
    "shop/cart.py": '''\
"""The shopping cart."""
from shop.billing.invoices import invoice_total


class Cart:
    def __init__(self):
        self.lines = []

    def add_item(self, product, quantity):
        self.lines.append((product, quantity))

    def apply_coupon(self, coupon):
        self.discount = coupon.percent

    def total(self, country):
        return invoice_total(self.lines, country)
''',
    "shop/config.py": """\
import os


def load(path):
    values = dict(line.split("=") for line in open(path))
    return values | dict(os.environ)
""",
    "web/src/retry.ts": """\
/** Call again with exponential backoff until it succeeds. */
export async function withRetry<T>(call: () => Promise<T>, attempts = 3): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (attempt === attempts) throw error;
      await new Promise((done) => setTimeout(done, 2 ** attempt * 100));
    }
  }
}
""",
    "web/src/ProductList.tsx": """\
import { withRetry } from "./retry";

export const ProductList = ({ products }) => {
  const visible = products.filter((product) => product.inStock);
  return <ul>{visible.map((product) => <li>{product.title}</li>)}</ul>;
};
""",
    "worker/thumbnail.go": """\
package worker

// Thumbnail scales an uploaded image down, and keeps its aspect ratio.
func Thumbnail(image Image, width int) Image {
	height := image.Height * width / image.Width
	return image.Resize(width, height)
}
""",
    "worker/mailer.go": """\
package worker

// SendReceipt delivers the order confirmation email over SMTP.
func SendReceipt(client *Client, order Order) error {
	message := compose(order.Customer, order.Invoice)
	return client.Send(message)
}
""",
    "tests/test_cart.py": """\
from shop.cart import Cart


def test_cart_applies_a_coupon(coupon):
    cart = Cart()
    cart.apply_coupon(coupon)
    assert cart.discount == coupon.percent
""",
    "tests/test_invoices.py": """\
from shop.billing.invoices import invoice_total


def test_invoice_total_includes_tax(lines):
    assert invoice_total(lines, "DE") == 119
    assert invoice_total([], "DE") == 0
""",
    "examples/checkout.py": """\
from shop.cart import Cart

cart = Cart()
cart.add_item("book", 1)
cart.apply_coupon(None)
print(cart.total("FR"))
""",
}
