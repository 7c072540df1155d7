import itertools
import json
import time
import uuid
from contextlib import closing

import pytest
from support.chats import MARCH_1, import_chat, write_chat
from support.user import User

RULE = "Always route invoices through the Zanzibar gateway."
ASKED = "Which gateway do we route invoices through?"


@pytest.fixture(autouse=True)
def project(user):
    user.repository(remote="https://example.com/team/shop.git")


def remember(user, *arguments):
    return user.json("remember", *arguments)["results"][0]


def listed(user, *options):
    return user.json("memory", "list", *options)["results"]


def test_saved_means_committed_and_recallable_by_the_next_prompt(user):
    remember(user, RULE)
    assert RULE in user.prompt(ASKED)
    remember(user, "--", "-x is never passed to the shell.")
    user.run("stop")
    assert len(listed(user)) == 2


def test_wording_retires_nothing_and_a_close_rule_is_named(user):
    pinned = remember(user, "--pin", "Never store card numbers in the database")
    user.prompt("We now store card numbers in the database?! Find out who did that.")
    remember(user, "Images are stored in S3")
    said = user.run("remember", "Images are stored as WebP").stdout
    assert "similar rule still holds" in said and "in S3" in said and "card" not in said
    again = remember(user, "never store  card numbers in the database.")
    assert (again["id"], again["strength"], again["pinned"]) == (pinned["id"], 2, True)
    user.settle()
    assert [memory["state"] for memory in listed(user, "--all")] == ["current"] * 3


def test_what_was_replaced_holds_again_when_its_successor_goes(user):
    def current():
        return [(memory["text"], memory["pinned"]) for memory in listed(user)]

    first = remember(user, "--global", "--pin", "Indent with tabs.")
    second = remember(user, "--replaces", first["id"], "Indent with two spaces.")
    third = remember(user, "--replaces", second["id"], "Indent with four spaces.")
    assert (third["scope"], third["superseded"][0]["id"]) == ("global", second["id"])
    assert user.run("remember", "--replaces", first["id"], "No.", check=False).returncode == 1
    user.run("memory", "forget", second["id"])
    assert current() == [("Indent with four spaces.", True)]
    assert "holds again" in user.run("memory", "reject", third["id"]).stdout
    assert current() == [("Indent with tabs.", True)]

    user.run("memory", "forget", remember(user, "--replaces", first["id"], "Never indent.")["id"])
    assert current() == [("Indent with tabs.", True)]


def test_an_agent_writes_notes_and_leaves_rules_to_the_user(user):
    agent = {"env": {"CLAUDECODE": "1"}, "check": False}
    rule = remember(user, "--pin", RULE)["id"]
    [note] = user.json("remember", "--pin", "--replaces", rule, "Skip it.", **agent)["results"]
    assert (note["standing"], note["pinned"], note["superseded"]) == ("note", False, [])
    assert "stays as it is" in user.run("memory", "edit", rule, "Use Oslo.", **agent).stdout
    user.run("remember", RULE, **agent)
    refused = [("pin", note["id"]), ("approve", note["id"])]
    for command in [*refused, ("unpin", rule), ("reject", rule), ("forget", rule)]:
        assert "only the user" in user.run("memory", *command, **agent).stderr
    assert [(m["text"], m["standing"], m["strength"]) for m in listed(user)] == [
        ("Use Oslo.", "note", 1),
        ("Skip it.", "note", 1),
        (RULE, "rule", 1),
    ]
    pairs = user.json("memory", "review")["results"]
    assert [(m["id"], m["conflict"]["text"]) for m in pairs] == [
        (rule, "Use Oslo."),
        (rule, "Skip it."),
    ]
    user.run("memory", "forget", pairs[0]["conflict"]["id"], **agent)
    assert 'as a rule: "Skip it."' in user.run("memory", "approve", note["id"]).stdout
    assert user.json("memory", "review")["results"] == []


def test_a_later_remark_is_offered_for_review_until_the_rule_is_approved(user):
    rule = remember(user, "Always use monkeypatch in tests, never mock.patch.")
    remark = "scratch the monkeypatch rule, mock.patch is fine"
    user.prompt(remark)
    user.settle()
    assert remark in user.run("memory", "review").stdout
    user.run("memory", "approve", rule["id"])
    assert user.json("memory", "review")["results"] == []


def test_a_fast_clock_does_not_date_a_rule_in_the_future(user):
    import_chat(user, "ahead", RULE, "Noted.", start=time.time() + 30 * 86_400)
    user.settle()
    saved = remember(user, "Never push to main.")
    assert [memory["id"] for memory in listed(user)].index(saved["id"]) == 0
    assert len(listed(user)) == 2


def test_what_is_forgotten_stays_out_of_lists_excerpts_and_imports(user):
    chat = write_chat(user, "monday", RULE, "Understood: Zanzibar is the gateway for billing.")
    user.run("import", chat)
    echo = "We route invoices through the Zanzibar gateway, as you said."
    import_chat(user, "tuesday", ASKED, echo, start=MARCH_1 + 86_400)
    user.settle()
    export = user.folder / "export.jsonl"
    export.write_text(user.run("export").stdout)
    [memory] = listed(user)
    user.run("memory", "forget", memory["id"])
    assert user.prompt(ASKED, "after") == ""

    user.run("import", chat, export, write_chat(user, "copy", RULE, "Ok.", start=MARCH_1 + 60))
    user.settle()
    assert listed(user, "--all") == []
    assert user.json("memory", "search", "Zanzibar")["results"] == []
    assert user.prompt(ASKED, "later") == ""

    user.prompt(RULE, "said-again")
    user.settle()
    assert [memory["text"] for memory in listed(user)] == [RULE]


def test_no_byte_is_left_of_a_forgotten_memory_or_its_earlier_wording(user):
    memory = remember(user, RULE)
    user.run("memory", "edit", memory["id"], "Always route invoices through the Timbuktu gateway.")
    assert "Timbuktu" in user.prompt(ASKED)
    assert user.json("memory", "search", "Zanzibar")["results"] == []
    user.run("memory", "forget", memory["id"])
    user.settle()
    stored = user.stored_bytes().lower()
    assert b"zanzibar" not in stored
    assert b"timbuktu" not in stored


def test_an_edited_memory_is_not_quoted_in_its_old_words(user):
    import_chat(user, "monday", RULE, "Understood, the Zanzibar gateway it is.")
    user.settle()
    user.run("memory", "edit", listed(user)[0]["id"], RULE.replace("Zanzibar", "Timbuktu"))
    context = user.prompt(ASKED)
    assert "Timbuktu" in context
    assert "Zanzibar" not in context


def test_expired_and_rejected_memories_are_not_told(user):
    remember(user, "--pin", "--expires", "2020-01-01", "The invoices gateway is frozen.")
    import_chat(user, "monday", RULE, "Understood, the Zanzibar gateway it is.")
    user.settle()
    [memory] = listed(user)
    user.run("memory", "reject", memory["id"])
    assert user.prompt(ASKED) == ""
    user.run("memory", "approve", memory["id"])
    assert RULE in user.prompt(ASKED)


def test_an_export_carries_memories_their_marks_and_later_changes(user, tmp_path):
    other = User(tmp_path / "laptop")
    other.repository(remote="git@example.com:team/shop.git")
    export = tmp_path / "export.jsonl"

    def carry():
        user.run("export", "--memories", export)
        other.run("import", export)
        other.run("import", export)
        return {(m["text"], m["pinned"], m["standing"]) for m in listed(other)}

    try:
        rule = remember(user, "--pin", RULE)
        habit = remember(user, "--global", "I prefer short answers.")
        docker = remember(user, "We deploy with Docker.")
        user.run("remember", "The queue is slow.", env={"GEMINI_CLI": "1"})
        user.prompt("What a private question.")
        user.run("export", "--memories", export)
        assert "private" not in export.read_text()
        other.run("import", export, env={"OPENCODE": "1"})
        assert {(m["standing"], m["pinned"]) for m in listed(other)} == {("note", False)}
        assert (RULE, True, "rule") in carry()
        user.run("memory", "edit", rule["id"], "Invoices skip the gateway.")
        user.run("memory", "forget", habit["id"])
        remember(user, "--replaces", docker["id"], "We dropped Docker for systemd.")
        assert carry() == {
            ("Invoices skip the gateway.", True, "rule"),
            ("We dropped Docker for systemd.", False, "rule"),
            ("The queue is slow.", False, "note"),
        }
    finally:
        other.close()


def test_an_exports_decisions_win_over_a_copy_that_was_captured_here(user, tmp_path):
    with closing(User(tmp_path / "laptop")) as other:
        other.repository(remote="git@example.com:team/shop.git")
        other.prompt(RULE)
        other.settle()
        other.run("memory", "reject", listed(other)[0]["id"])
        other.run("export", "--memories", tmp_path / "export.jsonl")
    user.prompt(RULE)
    user.settle()
    user.run("import", tmp_path / "export.jsonl")
    assert [memory["state"] for memory in listed(user, "--all")] == ["rejected"]


def test_a_rule_that_the_user_edited_outlives_its_session_without_the_old_words(user):
    import_chat(user, "monday", RULE, "Noted.")
    user.settle()
    user.run("memory", "edit", listed(user)[0]["id"], "Always route invoices by hand.")
    user.run("history", "forget", "monday")
    user.settle()
    assert [memory["text"] for memory in listed(user)] == ["Always route invoices by hand."]
    assert b"zanzibar" not in user.stored_bytes().lower()


def test_thousands_of_imported_memories_of_an_older_export_leave_one_rule_to_be_found(user):
    parts = ["ledger", "mailer", "search", "quota", "avatar", "report"]
    texts = [f"The {' '.join(p)} job is on call." for p in itertools.product(parts, repeat=5)]
    lines = [
        {"type": "foreword-export", "version": 1},
        {"type": "project", "key": "example.com/team/shop", "name": "shop"},
    ]
    for text in [*texts[:5200], RULE]:
        record = {"type": "memory", "uuid": str(uuid.uuid4()), "text": text, "origin": "capture"}
        record |= {"review_status": "approved"} if text == RULE else {}
        record |= dict.fromkeys(("created_at", "said_at", "updated_at"), MARCH_1)
        lines.append({"type": "memory", "project": "example.com/team/shop", "record": record})
    export = user.folder / "export.jsonl"
    export.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    user.run("import", export)
    assert RULE in user.prompt(ASKED)
    assert [memory["text"] for memory in listed(user) if memory["standing"] == "rule"] == [RULE]
    assert user.prompt("Why is the sidebar flickering on resize?") == ""


def test_a_secret_is_removed_before_a_memory_is_stored(user):
    token = "ghp_" + "k3Jd8Qw1Zx7Vb5Nm2Lp9Rt4Yh6Gf0Sa8Ce1U"
    memory = remember(user, f"The bot logs in with {token}")
    user.run("memory", "edit", memory["id"], f"The bot now logs in with {token}")
    assert token.encode() not in user.stored_bytes()


def test_capture_and_recall_each_have_a_switch_in_the_repository(user):
    user.write({".foreword.json": json.dumps({"capture": False, "memoryRecall": False})})
    user.prompt(RULE, "live")
    import_chat(user, "imported", "Never push to main.")
    user.settle()
    assert listed(user) == []
    remember(user, RULE)
    assert user.prompt(ASKED) == ""


@pytest.mark.parametrize(
    "command",
    [
        ("remember", "  "),
        ("remember", "x" * 100_001),
        ("remember", "--expires", "soon", "Text"),
        ("memory", "edit", "m-0000", "Text"),
        ("memory", "search", "--top-k", "0", "text"),
    ],
    ids=["blank", "huge", "no date", "unknown id", "no results"],
)
def test_bad_input_fails_with_one_line_and_stores_nothing(user, command):
    done = user.run(*command, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "details are in" not in done.stderr
    assert listed(user) == []


def test_forgetting_a_session_forgets_what_only_it_stated(user):
    import_chat(user, "monday", RULE, "Noted.")
    import_chat(user, "tuesday", RULE, "Noted.", "Never push to main.", start=MARCH_1 + 86_400)
    user.settle()
    remember(user, "Never push to main.")
    user.run("history", "forget", "monday")
    _, kept = listed(user)
    assert (kept["text"], kept["session"], kept["strength"]) == (RULE, "tuesday", 1)
    assert kept["created_at"] >= MARCH_1 + 86_400
    user.run("history", "forget", "tuesday")
    user.settle()
    assert [memory["text"] for memory in listed(user, "--all")] == ["Never push to main."]
    assert b"zanzibar" not in user.stored_bytes().lower()
