"""What a session was given, as the page gets it."""

import json
import time
from contextlib import closing
from uuid import uuid4

from foreword.app import hook
from foreword.app.wiring import App
from foreword.core.request import Request
from foreword.hosts.base import Delivery

FILES = {
    "refunds.py": "def refund_invoice(invoice, amount):\n    return invoice.total - amount\n",
    "labels.py": "def print_label(parcel):\n    return parcel.street\n",
}
REFUND, LABEL = "Fix refund_invoice in refunds.py", "Fix print_label in labels.py"


def given(user, session="s1", host="claude-code"):
    """Each injection, with the message that it is drawn `under`."""
    user.settle()
    shown = user.json("history", "show", "--", f"{host}:{session}")["messages"]
    messages = {message["id"]: message for message in shown}
    with closing(App(user.data)) as app:
        found = app.stats.of_session(Request.of(user.data, user.cwd, user.env), session, host)
    return [one | {"under": messages[one["message"]]} for one in found]


def files_by_prompt(user, session="s1", host="claude-code"):
    """The text of each prompt's message, and the files that came with it."""
    prompts = [one for one in given(user, session, host) if one["kind"] == "prompt"]
    assert all(one["is_paired"] for one in prompts)
    return [(one["under"]["text"], files_of(one)) for one in prompts]


def files_of(injection):
    items = [item for item in injection["items"] if item["tier"] in ("code", "pointer")]
    return sorted({item["label"].partition(":")[0] for item in items})


def prompt_at(user, text, moment, session="s1"):
    """Runs the hook for a prompt that was sent at that time. Returns what it prints."""
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text}
    body = json.dumps(payload | {"cwd": str(user.cwd)}).encode()
    delivery = Delivery(id=uuid4().hex, time=moment, cwd=str(user.cwd), env=user.env)
    printed = []
    with closing(App(user.data)) as app:
        hook.run(app, "claude-code", body, delivery, lambda seconds: None, printed.append)
    return printed[0].decode()


def late_prompt(user, text, session="s1"):
    assert prompt_at(user, text, time.time() - 60, session) == ""
