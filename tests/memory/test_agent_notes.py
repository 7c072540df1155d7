"""What an agent does to its notes does not bind the user."""

AGENT = {"CLAUDECODE": "1"}


def note(user, *arguments):
    return user.json("remember", *arguments, env=AGENT)["results"][0]["id"]


def test_a_note_that_the_agent_rejected_or_dated_holds_once_the_user_says_it(user):
    user.repository()
    user.run("memory", "reject", note(user, "Never use lodash."), env=AGENT)
    note(user, "--expires", "2099-01-01", "Always sign commits.")
    user.prompt("Never use lodash. Always sign commits.")
    user.settle()
    current = user.json("memory", "list")["results"]
    assert [(m["standing"], m["expires_at"]) for m in current] == [("rule", None)] * 2


def test_the_users_words_are_restored_after_the_agent_rewords_its_note_of_them(user):
    user.repository()
    said = "the staging database is on port 5433"
    user.prompt(said)
    id = note(user, "The staging database is on port 5433.")
    user.run("memory", "edit", id, "Staging: port 5433, read-only.", env=AGENT)
    assert said in user.event("SessionStart", source="compact")
