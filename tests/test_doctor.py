import json


def faults(user, *options):
    done = user.run("doctor", "--json", *options, check=False)
    found = [check for check in json.loads(done.stdout)["checks"] if check["state"] == "fault"]
    assert done.returncode == (1 if found else 0)
    assert all(check["cure"] for check in found)
    return {check["name"]: check["detail"] for check in found}


def test_a_healthy_install_has_no_fault_and_its_history_stays_empty(user):
    user.repository({"a.py": "x = 1\n"})
    user.run("install", "claude-code")
    assert faults(user) == {}
    assert "No faults." in user.run("doctor").stdout
    user.settle()
    assert user.json("history", "list", "--all-projects")["sessions"] == []
    assert user.json("stats", "--all-projects")["prompts"] == 0


def test_faults_are_named_and_the_safe_ones_fixed(user):
    user.repository()
    user.run("install", "claude-code")
    user.prompt("ok")
    user.configure(topK="many")
    user.data.chmod(0o755)
    user.hook(b"{", host="codex")
    found = faults(user)
    assert set(found) == {"settings", "data folder", "codex payload"}
    assert "topK" in found["settings"]
    assert set(faults(user, "--fix")) == {"settings"}
