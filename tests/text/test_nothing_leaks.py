"""Through the real hook: no secret on the disk, and no connection that the user did not ask for."""

import socket

import pytest

TOKEN = "ghp_" + "q7Zk2Vx9Lm4Rt8Wc" * 2 + "a1B2"
PASSWORD = "Tr0ub4" + "dor-3x"


def work(user):
    user.event("SessionStart", source="startup")
    user.prompt(f"Always deploy the billing app with {TOKEN} <private>Zanzibar deal</private>")
    user.event(
        "PostToolUse",
        tool_name="Bash",
        tool_use_id="t1",
        tool_input={"command": f"psql postgres://ana:{PASSWORD}@db/app", "description": TOKEN},
        tool_response={"stdout": f"DB_PASSWORD={PASSWORD}\n" + f"line {TOKEN}\n" * 2000},
    )
    user.event("Stop", last_assistant_message="Deployed for the Zanzibar deal.")
    user.event("SessionEnd")
    return user.settle()


def test_secrets_reach_neither_the_data_folder_nor_an_export(user):
    user.repository(remote=f"https://ana:{PASSWORD}@example.com/team/billing.git")
    user.configure(debug=True)
    work(user)
    kept = (user.stored_bytes() + user.run("export").stdout.encode()).lower()
    assert b"deploy the billing app" in kept
    for secret in TOKEN[4:20], PASSWORD, "zanzibar":
        assert secret.lower().encode() not in kept


def test_keys_and_addresses_in_the_environment_open_no_connection(user):
    user.repository({"billing.py": "def deploy(): ..."})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        addresses = ("HTTP_PROXY", "HTTPS_PROXY", "MEM0_URL", "ANTHROPIC_BASE_URL", "HF_ENDPOINT")
        keys = ("MEM0_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY")
        user.env |= dict.fromkeys(addresses, url) | dict.fromkeys(keys, "unused")
        user.configure(llm={"model": "small", "url": url}, remote={"url": url})
        assert work(user)["faults"] == []
        assert user.json("history", "search", "--", "billing")["results"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
