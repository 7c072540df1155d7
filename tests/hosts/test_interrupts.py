"""Claude Code's reports of an interruption."""


def test_each_is_stored_once_whether_or_not_it_stopped_a_tool(user):
    user.repository()
    user.run("install", "claude-code")
    assert '"Interrupt"' in (user.home / ".claude/settings.json").read_text()
    user.prompt("Think.", prompt_id="p1")
    user.event("Interrupt", prompt_id="p1", source="user", reason="stop")
    user.prompt("Build.", prompt_id="p2")
    user.event("Interrupt", prompt_id="p2", source="user", reason="stop")
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c1"}
    user.event("PostToolUseFailure", prompt_id="p2", is_interrupt=True, **call)
    messages = user.json("history", "show", "s1")["messages"]
    assert [message["text"] for message in messages].count("interrupt") == 2
