def test_a_sentence_that_opens_with_a_tag_is_the_users(user):
    user.repository()
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "c", "cwd": str(user.cwd)}
    for text in ("<image> is broken in the logo", "<skill>\nDeploy it.\n</skill>"):
        user.hook(payload | {"prompt": text}, "codex")
    messages = user.json("history", "show", "c")["messages"]
    assert [message["role"] for message in messages] == ["user", "notice"]
