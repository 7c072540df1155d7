"""What `history search` leaves out, and when a tool's output comes before what was said."""

import pytest
from support.chats import days_ago, filler, import_chat, search, texts

LOGOUT = "Users get logged out after twelve hours."
CHAT = (
    "Should we keep carts in Redis or in Postgres?",
    "We decided on Postgres for carts, since Redis lost them at each restart.",
    LOGOUT,
    "The migration ran, and err is nil in build 9 of qz7 at 4f9a2c81d7e3.",
    "Всегда запускай тесты перед коммитом.",
    "ok",
)


@pytest.fixture(autouse=True)
def project(user):
    user.repository()


def shell(user, number, output):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": f"t{number}"}
    user.event("PostToolUse", tool_response={"stdout": output}, **call)


def roles(user, query):
    return [result["role"] for result in search(user, query)]


@pytest.mark.parametrize("padding", [0, 400], ids=["small", "larger"])
def test_what_never_came_up_is_not_found_but_a_paraphrase_is(user, model, padding):
    user.configure(embedding={"model": model})
    import_chat(user, "s", *CHAT, *filler(padding), start=days_ago(1))
    assert user.settle()["search"]["mode"] == "words and meaning"
    nonsense = ("xqzzvk", "qwrtp zxcvb jjwt9", "ERR_QX_9931", "ыфвапр", "xqzzvk qwrtp yesterday")
    for query in (*nonsense, "chocolate cake recipe", "giraffe herds on their migration in Kenya"):
        assert texts(user, query) == [], query
    assert texts(user, "login session expiry") == [LOGOUT]
    assert texts(user, "why did we drop Redis")[0] == CHAT[1]
    assert texts(user, "всегда гоняйте проверки")[0] == CHAT[4]
    assert texts(user, "what did we do yesterday")


def test_by_words_alone_a_whole_word_is_enough_but_a_part_of_a_name_is_not(user):
    import_chat(user, "s", *CHAT)
    assert texts(user, "ERR_QX_9931") == texts(user, "jjwt9") == []
    assert texts(user, "giraffe migration") == texts(user, "4f9a2c8") == [CHAT[3]]


def test_an_answer_is_found_through_its_question(user, model):
    user.configure(embedding={"model": model})
    import_chat(user, "s", "Which queue do we take for billing?", "A broker from Apache.", *CHAT)
    user.settle()
    assert "A broker from Apache." in texts(user, "billing queue")
    assert LOGOUT not in texts(user, "billing queue")
    assert "A broker from Apache." not in texts(user, "billing queue", "--role", "user")


def test_what_was_said_comes_before_dumps_of_files_unless_only_they_hold_it(user):
    said = "After some back and forth, each shadow branch is named after the commit it starts from."
    import_chat(user, "old", said, "The lock file is held while a branch is being made.")
    for number in range(35):
        shell(user, number, f"{number}: shadowBranchName := ShadowBranchName(base)\n" * 5)
    shell(user, 35, "fatal: lock file for branch is held\n" + "compiling a module\n" * 20)
    assert texts(user, "shadow branch naming")[0] == said
    assert roles(user, "lock file")[0] == "assistant"
    assert roles(user, "lock file for branch is held")[0] == "tool"
    assert roles(user, "ShadowBranchName")[:3] == ["tool"] * 3
    assert len(search(user, "shadow", "--role", "tool", "--top-k", "50")) == 35


def test_a_typo_finds_the_word_that_was_meant(user):
    import_chat(user, "s", *CHAT)
    for query in ("migraton", "migartion", "migrration"):
        assert [result["words"] for result in search(user, query)] == [["migration"]]
    assert texts(user, "комитом") == [CHAT[4]]
    assert texts(user, "cards") == texts(user, "emigration") == []


def test_an_error_is_found_by_its_words_in_any_order(user):
    scattered = f"The socket is closed.{' We talked.' * 15} The peer has a handshake and a timeout."
    import_chat(user, "old", scattered, *[f"That timeout, number {n}, is fine." for n in range(12)])
    for number in range(8):
        shell(user, number, f"socket{' x' * 30} peer peer{' y' * 30} handshake timeout timeout")
    shell(user, 8, "compiling a module\n" * 30 + "error: handshake timeout on socket of peer 4")
    assert "on socket of peer 4" in texts(user, "peer timeout socket handshake")[1]
