import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.settings.schema import Settings
from foreword.settings.values import Problems, apply, fields_by_key

SEMBLE_HOOKS_KEYS = """enabled topK semblePath timeout bootstrapEnabled bootstrapTimeout
minQueryLength maxQueryChars includeTextFiles searchPaths maxTargets lockTtlMs cooldownMs
blockedPaths debug debugLogPath excludePatterns"""


def test_every_key_of_semble_hooks_is_a_setting():
    assert set(SEMBLE_HOOKS_KEYS.split()) <= set(fields_by_key(Settings))


def test_loose_values_are_read_as_semble_hooks_reads_them(user, local):
    user.configure(topK="7.9", searchPaths="a, b", blockedPaths='["/x"]', maxTargets=99)
    request = local()
    settings = request.settings
    assert (settings.top_k, settings.max_targets) == (7, 12)
    assert (settings.search_paths, settings.blocked_paths) == (("a", "b"), ("/x",))
    assert [p.split(": ")[1] for p in request.settings_problems] == [
        "maxTargets must be a number from 1 to 12; 12 is used"
    ]


def test_a_bad_value_is_named_by_status_and_commands_and_costs_only_itself(user):
    user.repository({"pay.py": "def refund_invoice(invoice):\n    total = 1\n    return total\n"})
    user.configure(topK="many", anounce=False, llm={"provider": "gpt"})
    assert "pay.py" in user.prompt("fix refund_invoice in pay.py")
    for text in (user.run("status").stdout, user.run("search", "refund").stderr):
        assert "topK must be a number" in text
        assert "did you mean announce?" in text
        assert 'llm.provider must be "none" or' in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_as_editors_save_it(user, local, encoding):
    text = '\r\n{\r\n\t"topK": 2,\r\n\t"searchPaths": ["café"]\r\n}\r\n\r\n'
    (user.data / "config.json").write_bytes(text.encode(encoding))
    request = local()
    assert (request.settings.top_k, request.settings.search_paths) == (2, ("café",))
    assert request.settings_problems == ()


@pytest.mark.parametrize(
    "text",
    [
        '{"recording": false,}',
        '{"redactPatterns": ["(?<=a)b"], "remote": {"enabled": true}}',
        '{"recording": "nope"}',
    ],
)
def test_privacy_settings_that_cannot_be_read_stop_the_recording(user, local, text):
    (user.data / "config.json").write_text(text)
    request = local()
    assert request.settings.code_recall
    assert not request.settings.recording
    assert not request.settings.remote.enabled
    assert "nothing is recorded or sent until you fix it" in request.settings_problems[0]


def test_the_semble_hooks_file_counts_only_without_ours(user, local):
    theirs = user.home / ".semble-hooks/config.json"
    theirs.parent.mkdir()
    theirs.write_text('{"topK": 9}')
    assert local().settings.top_k == Settings().top_k
    (user.data / "config.json").unlink()
    assert local().settings.top_k == 9
    (user.home / "other.json").write_text('{"topK": 3}')
    user.env["SEMBLE_HOOKS_CONFIG"] = "~/other.json"
    assert local().settings.top_k == 3


def test_variables_beat_the_file_even_when_empty(user, local):
    user.configure(searchPaths=["a"], semblePath="/file")
    user.env |= {"SEMBLE_HOOKS_SEARCH_PATHS": "", "SEMBLE_PATH": "/env", "SEMBLE_HOOKS_DEBUG": "0"}
    settings = local().settings
    assert (settings.search_paths, settings.semble_path, settings.debug) == ((), "/env", False)


def test_a_variable_belongs_to_its_terminal_not_to_the_daemon(user):
    user.repository({"pay.py": "def refund_invoice(invoice):\n    total = 1\n    return total\n"})
    prompt = "fix refund_invoice in pay.py"
    assert user.prompt(prompt, env={"SEMBLE_HOOKS_DISABLED": "1"}) == ""
    assert "pay.py" in user.prompt(prompt, session="s2")
    assert user.prompt(prompt, session="s3", env={"FOREWORD_DISABLED": "true"}) == ""


def test_on_only_where_enabled(user, local):
    wanted = user.repository(name="work/api")
    user.configure(
        enabled=False,
        projects={str(wanted): {"topK": 2}, str(wanted.parent): {"enabled": True, "topK": 9}},
    )
    assert (local().settings.enabled, local().settings.top_k) == (True, 2)
    user.repository(name="workshop")
    assert not local().settings.enabled


def test_a_repository_can_only_narrow(user, local):
    user.configure(capture=False, excludePatterns=["mine"])
    theirs = {
        "memoryRecall": False,
        "topK": 2,
        "excludePatterns": ["theirs"],
        "beads": {"enabled": False, "path": "./run.sh"},
        "capture": True,
        "maxTargets": 12,
        "engine": "semble",
        "semblePath": "./run.sh",
        "debugLogPath": "/tmp/elsewhere",
        "retentionDays": 1,
        "searchPaths": ["../outside"],
        "remote": {"enabled": True, "url": "http://127.0.0.1:1"},
        "llm": {"provider": "openai"},
        "embedding": {"model": "./model"},
    }
    user.repository({".foreword.json": json.dumps(theirs)})
    narrowed = {"memoryRecall": False, "topK": 2, "excludePatterns": ["theirs", "mine"]}
    expected = apply(
        Settings(), user.settings | narrowed | {"beads": {"enabled": False}}, "", Problems()
    )
    assert local().settings == expected
    assert len(local().settings_problems) == 12


def test_a_repository_cannot_search_outside_itself_through_a_link(user, local):
    root = user.repository({".foreword.json": '{"searchPaths": ["src"]}', "src/a.py": ""})
    assert local().settings.search_paths == (str(root / "src"),)
    (root / "out").symlink_to(user.home)
    user.write({".foreword.json": '{"searchPaths": ["out"]} '})
    assert local().settings.search_paths == ()


def test_the_debug_log_is_redacted_json_lines(user):
    user.repository()
    user.configure(debug=True, debugLogPath="~/debug.log", redactPatterns=["ZED-[0-9]+"])
    user.prompt("look at ticket ZED-4471 please")
    lines = [json.loads(line) for line in (user.home / "debug.log").read_text().splitlines()]
    (start,) = [line for line in lines if line["stage"] == "start"]
    assert start["data"]["query"].startswith("look at ticket")
    assert "4471" not in start["data"]["query"]


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


@given(st.dictionaries(st.sampled_from(sorted(fields_by_key(Settings))), values, max_size=6))
def test_any_json_gives_usable_settings(given_values):
    settings = apply(Settings(), given_values, "", Problems())
    assert 1 <= settings.top_k <= 20
    for field in fields_by_key(Settings).values():
        assert type(getattr(settings, field.name)) is type(field.default)


def test_the_daemons_settings_count_only_at_the_top_of_the_users_file(user, local):
    user.configure(idleSeconds=7, projects={str(user.cwd): {"idleSeconds": 9}})
    request = local()
    assert request.daemon_settings.idle_seconds == 7
    [problem] = request.settings_problems
    assert "idleSeconds was ignored" in problem
