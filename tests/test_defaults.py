"""A working day on the shipped settings: the real model, and the real deadline."""

from pathlib import Path

from support.sessions import Session

FILES = {
    "billing/refunds.py": (
        "def issue_partial_refund(order, amount):\n"
        '    """Refund a part of an order."""\n'
        "    remaining_balance = order.total - order.refunded\n"
        "    if amount > remaining_balance:\n"
        '        raise ValueError("more than was paid")\n'
        "    return amount\n"
    ),
    "shipping/labels.py": "def print_label(parcel):\n    return f'{parcel.street} {parcel.town}'\n",
}
RULE = "Never round a refund up."
QUESTION = "Why does issue_partial_refund in billing/refunds.py raise?"


def test_rules_code_restore_and_search(user, model):
    (user.data / "config.json").unlink()
    user.env["HF_HUB_CACHE"] = str(Path(model).parents[2])
    user.repository(FILES)
    user.run("search", "refund")  # waits for the index, as no hook may
    first = Session(user, "first")
    first.event("SessionStart", source="startup")
    user.settle()
    first.prompt(RULE)
    first.answer("The courier collects parcels every weekday at noon.")
    user.settle()

    second = Session(user, "second")
    assert RULE in second.event("SessionStart", source="startup")
    assert "more than was paid" in second.prompt(QUESTION)
    second.tool("Read", {"file_path": str(user.cwd / "shipping/labels.py")})
    restored = second.compact()
    assert all(part in restored for part in (RULE, QUESTION, "shipping/labels.py"))
    assert second.prompt("thanks") == ""

    assert user.settle()["faults"] == []
    by_meaning = user.json("history", "search", "delivery driver's pickup time")["results"]
    assert any("courier" in result["text"] for result in by_meaning)
    assert "deadline" not in user.log()
