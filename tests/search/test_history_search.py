from datetime import datetime

import pytest
from support.chats import MARCH_1, days_ago, filler, import_chat, search, texts, write_chat

from foreword.history.search import dates

DAY = 86_400


@pytest.fixture(autouse=True)
def project(user):
    user.repository({"src/app.py": "x = 1\n"})


@pytest.mark.parametrize("padding", [0, 400], ids=["in memory", "on disk"])
def test_punctuation_and_unspaced_scripts_are_plain_words(user, padding):
    said = {
        "don't": "I don't like it.",
        "rate-limit": "The rate-limit is too low.",
        "src/app.py": "Look at src/app.py first.",
        'title:"open AND (': "The title stays open.",
        "缓存": "请把缓存里的parseHeaders函数删掉",
        "parseHeaders": "请把缓存里的parseHeaders函数删掉",
        "cafe": "Meet at the café.",
    }
    import_chat(user, "s", *dict.fromkeys(said.values()), *filler(padding))
    for query, text in said.items():
        assert texts(user, query)[0] == text
    assert texts(user, '"') == texts(user, "*") == []


def test_a_huge_session_that_mentions_everything_wins_no_rank(user):
    ramble = "We saw the webhook once. " + "Then other matters came up, at length. " * 8
    ramble += "Later there was a retry. "
    write_chat(user, "huge", ramble * 200, *(f"{n}. {ramble}" for n in range(100)))
    write_chat(user, "short", "The webhook retry waits 30 seconds, and a webhook gets one retry.")
    user.run("import", user.folder / "chats")
    results = search(user, "webhook retry")
    assert results[0]["session"] == "short"
    assert len({result["message"] for result in results}) == 10


def test_a_long_message_is_shown_by_the_passage_that_matches(user):
    padding = "Nothing here is of interest. " * 200
    import_chat(user, "s", f"{padding}The quokka flag is off. {padding}")
    [text] = texts(user, "quokka")
    assert "The quokka flag is off." in text
    assert len(text) <= 800


def test_what_was_recorded_a_moment_ago_is_found_under_its_role(user):
    import_chat(user, "old", *filler())
    user.prompt("Why does the wombat test hang?")
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "t1"}
    user.event("PostToolUse", tool_response={"stdout": "wombat: timed out"}, **call)
    assert {result["role"] for result in search(user, "wombat")} == {"user", "tool"}
    assert [result["role"] for result in search(user, "wombat", "--role", "tool")] == ["tool"]


def test_filters_by_time_host_file_and_project(user):
    import_chat(user, "march", "The ibis plan in spring.", *filler())
    import_chat(user, "april", "The ibis plan later.", start=MARCH_1 + 40 * DAY)
    user.prompt("The ibis plan now.", session="live")
    read = {"file_path": str(user.cwd / "src/app.py")}
    user.event("PostToolUse", "live", tool_name="Read", tool_input=read, tool_use_id="t1")

    def sessions(*options):
        return {result["session"] for result in search(user, "ibis", *options)}

    assert sessions("--until", "2026-03-20") == {"march"}
    assert sessions("--since", "2026-03-20") == {"april", "live"}
    assert sessions("--file", "src/app.py") == sessions("--file", "src") == {"live"}
    assert sessions("--file", "sr") == sessions("--host", "codex") == set()
    user.repository(name="other")
    assert sessions() == set()
    assert sessions("--all-projects") == {"march", "april", "live"}


def test_the_reply_to_a_matching_question_outranks_its_equal_elsewhere(user):
    import_chat(user, "a", "Which queue do we take for billing?", "The queue is Rabbit.")
    import_chat(user, "b", "Good morning.", "The queue is Kafkas.", start=MARCH_1 + DAY)
    found = texts(user, "billing queue")
    assert found.index("The queue is Rabbit.") < found.index("The queue is Kafkas.")


def test_a_date_in_the_query_favours_that_time(user):
    for name, start in {"a": days_ago(1), "b": MARCH_1, "c": days_ago(30)}.items():
        write_chat(user, name, "We changed the deploy script.", start=start)
    user.run("import", user.folder / "chats")
    assert search(user, "the deploy script yesterday")[0]["session"] == "a"
    assert search(user, "deploy script in March 2026")[0]["session"] == "b"


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("on 2026-03-14", (2026, 3, 14), (2026, 3, 15)),
        ("the 3rd of May, 2025", (2025, 5, 3), (2025, 5, 4)),
        ("Feb 2 we spoke", (2026, 2, 2), (2026, 2, 3)),
        ("back in December", (2025, 12, 1), (2026, 1, 1)),
    ],
)
def test_dates_as_people_write_them(query, start, end):
    period = dates.named_in(query, MARCH_1)
    assert period == (datetime(*start).timestamp(), datetime(*end).timestamp())


@pytest.mark.parametrize("query", ["it may fail", "31 February 2026", "2026-99", "march on"])
def test_words_that_only_look_like_dates(query):
    assert dates.named_in(query, MARCH_1) is None


def test_meaning_finds_other_words_but_an_exact_name_comes_first(user, model):
    user.configure(embedding={"model": model})
    write_chat(user, "a", "Users get logged out after twelve hours.", "The build is green.")
    write_chat(user, "b", "See zq_4417.")
    write_chat(user, "c", *(f"Is zq_44{n} the flag that the queue reads? " * 6 for n in range(8)))
    user.run("import", user.folder / "chats")
    assert user.settle()["search"]["mode"] == "words and meaning"
    assert texts(user, "login session expiry")[0] == "Users get logged out after twelve hours."
    assert texts(user, "zq_4417")[0] == "See zq_4417."
