"""Fixed queries on a fixed project. A change that makes ranking worse fails here."""

import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.shop import SHOP

from foreword.errors import ForewordError

ISSUE = """\
Checkout crashes for customers in Norway

Adding a book to the cart and paying gives this:

Traceback (most recent call last):
  File "/srv/app/shop/cart.py", line 16, in total
  File "/srv/app/shop/billing/invoices.py", line 8, in invoice_total
  File "/srv/app/shop/billing/tax.py", line 8, in vat_rate
LookupError: no rate is known for this country
"""
FIRST = {
    "LoginThrottle": "shop/auth/throttle.py",
    "Cart": "shop/cart.py",
    "invoice_total": "shop/billing/invoices.py",
    "how are session tokens refreshed": "shop/auth/sessions.py",
    "applying a coupon to the cart": "shop/cart.py",
    "the test for applying a coupon": "tests/test_cart.py",
    "retry with backoff": "web/src/retry.ts",
    "product list": "web/src/ProductList.tsx",
    "resizing images": "worker/thumbnail.go",
    "order confirmation email": "worker/mailer.go",
    "where is configuration loaded": "shop/config.py",
    'I get "cannot return more than was paid"': "shop/billing/refunds.py",
    "what does billing/tax.py do with an invoice?": "shop/billing/tax.py",
    "lock the account after failed attempts": "shop/auth/throttle.py",
    ISSUE: "shop/billing/tax.py",
}


def snapshot_of(app, request):
    return app.targets.snapshots(request, math.inf).ready[0]


@pytest.fixture
def search(user, app, local):
    user.repository(SHOP)

    def search(query):
        request = local()
        return app.code.engine(request).search(request, *app.targets.configured(request), query, 10)

    return search


def test_each_query_has_its_file_first(search):
    assert {query: search(query)[0].path for query in FIRST} == FIRST


def test_scores_fall_and_each_has_its_reasons(search):
    hits = search("invoice total with tax")
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(0 < hit.score < 1 and hit.why for hit in hits)


def test_a_word_that_no_file_has_finds_nothing(search):
    assert search("xylophone") == []


def test_a_whole_definition_is_given_where_it_fits(search):
    hit = search("refresh_session")[0]
    assert (hit.lines, hit.symbol) == ((14, 17), "refresh_session")


def test_a_long_function_gives_its_best_part_and_says_whose_it_is(user, search):
    steps = [f"    step_{number}()\n" for number in range(400)]
    steps[300] = "    recalibrate_gyroscope()\n"
    user.write({"launch.py": "def launch(rocket):\n" + "".join(steps)})
    hit = search("recalibrate the gyroscope")[0]
    assert hit.lines[0] <= 302 <= hit.lines[1] < hit.lines[0] + 150
    assert (hit.symbol, hit.whole) == ("launch", (1, 401))


def test_a_stray_word_in_a_licence_does_not_make_it_the_place(user, search):
    licence = "# This licence allows any use.\n" + "# Its other terms follow here.\n" * 60
    user.write(
        {"shop/gifts.py": f"{licence}\n\ndef wrap(item):\n    item.wrap()\n    return item\n"}
    )
    hits = {hit.path: hit for hit in search("the login throttle allows too many failed attempts")}
    assert hits["shop/gifts.py"].symbol == "wrap"
    assert search("which licence allows any use")[0].lines[0] == 1


def test_sheer_length_wins_no_rank(user, search):
    user.write(
        {
            "shop/everything.py": "\n".join(
                f"# {line}" for line in "".join(SHOP.values()).split("\n") * 5
            )
        }
    )
    for query in "how are session tokens refreshed", "resizing images", "retry with backoff":
        assert search(query)[0].path == FIRST[query]


def test_scores_do_not_drift_as_another_file_is_rewritten(user, app, local, search):
    before = search("invoice total with tax")
    for version in [*range(6), None]:
        original = SHOP["shop/cart.py"]
        user.write({"shop/cart.py": original if version is None else f"{original}# {version}\n"})
        snapshot_of(app, local())
    assert search("invoice total with tax") == before


def test_related_code_is_in_other_files(app, local, search):
    paths = [hit["file_path"] for hit in app.code.related(local(), "shop/billing/invoices.py", 7)]
    assert "shop/billing/tax.py" in paths[:3] and "shop/billing/invoices.py" not in paths
    with pytest.raises(ForewordError, match="from 1 to 14"):
        app.code.related(local(), "shop/billing/invoices.py", 99)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from([*FIRST, *"\"'`(:*-\\ \n", " AND ", "cart.py:0", "a.py:99999", "__"])
        | st.text()
    )
)
def test_any_query_gives_true_lines(search, pieces):
    for hit in search("".join(pieces)):
        first, last = hit.lines
        assert hit.text == "\n".join(SHOP[hit.path].split("\n")[first - 1 : last])
