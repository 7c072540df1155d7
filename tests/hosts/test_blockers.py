"""`doctor` fails where hooks are in place and their context would still not reach the model."""

import json
import os
import sys

import pytest

from foreword.install.hosts import SETUPS, claude_code, codex, gemini
from foreword.install.spec import Target

NO_HOSTS = "/usr/bin:/bin"


def test_an_unknown_major_version_is_a_fault(user):
    user.run("install", "opencode")
    program = user.folder / "programs" / "opencode"
    program.parent.mkdir()

    def doctor(script):
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return user.run(
            "doctor", env={"PATH": f"{program.parent}{os.pathsep}{NO_HOSTS}"}, check=False
        )

    assert doctor("echo opencode v2.9.1").returncode == 0
    unknown = doctor("echo opencode v12.0.1")
    assert unknown.returncode == 1
    assert "OpenCode 12.0.1 is a major version" in unknown.stdout
    assert "printed no version" in doctor("exit 1").stdout


def test_a_claude_code_that_would_ignore_its_settings_is_refused(user):
    program = user.folder / "programs" / "claude"
    program.parent.mkdir()

    def run(version, *arguments):
        program.write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
        program.chmod(0o755)
        path = f"{program.parent}{os.pathsep}{NO_HOSTS}"
        return user.run(*arguments, env={"PATH": path}, check=False)

    refused = run("2.1.99", "install")
    assert (refused.returncode, "2.1.101 or later" in refused.stderr) == (1, True)
    assert not (user.home / ".claude").exists()
    assert run("2.1.101", "install").returncode == 0
    assert "✗ claude-code: Claude Code 2.1.99 ignores" in run("2.1.99", "doctor").stdout


def test_codex_hooks_that_await_trust_or_are_off_are_faults_with_no_codex_on_path(user):
    user.run("install", "codex")
    with (user.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[hooks.state."{user.home}/.codex/hooks.json:stop:0:0"]\nenabled = false\n')
    done = user.run("doctor", env={"PATH": NO_HOSTS}, check=False)
    assert done.returncode == 1
    assert "✗ codex: Codex skips a hook until you trust it" in done.stdout
    assert "turns off 1 of Foreword's hooks" in done.stdout


@pytest.mark.parametrize(
    ("policy", "faults"),
    [
        ("allow_managed_hooks_only = true", 1),
        ("[features]\nhooks = false", 1),
        ("allow_managed_hooks_only = false", 0),
        ("not TOML", 0),
    ],
)
def test_codexs_policy(tmp_path, monkeypatch, policy, faults):
    path = tmp_path / "requirements.toml"
    path.write_text(policy)
    monkeypatch.setattr(codex, "REQUIREMENTS", path)
    found = codex.setup(Target({"HOME": str(tmp_path)}, tmp_path, tmp_path)).blockers()
    assert [(check.state, str(path) in check.detail) for check in found] == [
        ("fault", True)
    ] * faults


def blockers(folder, host, files, is_project=False):
    """With the user's files in `home`, the project's in `shop` and the system's in `etc`."""
    for name, settings in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(settings).replace("@", str(folder)))
    target = Target({"HOME": str(folder / "home")}, folder / "data", folder / "shop", is_project)
    return SETUPS[host](target).blockers()


OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
TRUST = "home/.gemini/trustedFolders.json"


@pytest.mark.parametrize("is_project", [False, True])
@pytest.mark.parametrize(
    ("host", "files", "cause"),
    [
        ("claude-code", {"home/.claude/settings.json": OFF}, "home/.claude/settings.json"),
        ("claude-code", {"shop/.claude/settings.json": OFF}, "shop/.claude/settings.json"),
        ("claude-code", {"home/.claude/settings.json": OFF, "shop/.claude/settings.json": ON}, ""),
        ("copilot", {"shop/.claude/settings.json": OFF}, "shop/.claude/settings.json"),
        ("copilot", {"home/.copilot/settings.json": OFF, "shop/.claude/settings.json": ON}, ""),
        ("gemini", {"shop/.gemini/settings.json": {"hooksConfig": {"enabled": False}}}, "shop/"),
        (
            "gemini",
            {
                "home/.gemini/settings.json": {"hooksConfig": {"disabled": ["foreword"]}},
                "shop/.gemini/settings.json": {"hooksConfig": {"disabled": ["another"]}},
            },
            "home/.gemini/settings.json",
        ),
        ("gemini", {TRUST: {"@": "TRUST_FOLDER", "@/shop": "DO_NOT_TRUST"}}, "not to trust"),
        ("gemini", {TRUST: {"@": "DO_NOT_TRUST", "@/shop/web": "TRUST_PARENT"}}, ""),
    ],
)
def test_the_setting_in_force_decides_wherever_ours_are(tmp_path, host, files, cause, is_project):
    found = blockers(tmp_path, host, files, is_project)
    faults = [check.detail for check in found if check.state == "fault"]
    assert [cause in detail for detail in faults] == [True] * bool(cause)


@pytest.mark.parametrize(("platform", "system"), [("linux", "LINUX"), ("darwin", "MACOS")])
def test_the_systems_policy(tmp_path, monkeypatch, platform, system):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(claude_code, f"{system}_POLICY_FOLDER", tmp_path / "etc")
    monkeypatch.setattr(gemini, f"{system}_POLICY", tmp_path / "etc/gemini.json")
    key = "allowManagedHooksOnly"
    (found,) = blockers(tmp_path, "claude-code", {"etc/managed-settings.json": {key: True}})
    assert (found.state, key in found.detail) == ("fault", True)
    assert blockers(tmp_path, "claude-code", {"etc/managed-settings.d/1.json": {key: False}}) == []
    assert blockers(tmp_path, "gemini", {"etc/gemini.json": {"hooksConfig": {"enabled": False}}})


def test_codex_skips_a_file_of_hooks_with_a_key_that_it_does_not_know(tmp_path):
    (found,) = blockers(tmp_path, "codex", {"home/.codex/hooks.json": {"$schema": "", "hooks": {}}})
    assert (found.state, found.cure) == ("fault", "remove $schema from that file")


def test_copilot_needs_trust_for_a_projects_hooks_alone(tmp_path):
    assert blockers(tmp_path, "copilot", {}) == []
    assert "until you trust" in blockers(tmp_path, "copilot", {}, is_project=True)[0].detail
    trusted = {"home/.copilot/config.json": {"trustedFolders": ["@"]}}
    assert blockers(tmp_path, "copilot", trusted, is_project=True) == []


@pytest.mark.parametrize(
    "plugins",
    [
        {"enabled": False},
        {"deny": ["foreword"]},
        {"entries": {"foreword": {"hooks": {"allowPromptInjection": False}}}},
    ],
)
def test_each_of_openclaws_switches(tmp_path, plugins):
    (found,) = blockers(
        tmp_path, "openclaw", {"home/.openclaw/openclaw.json": {"plugins": plugins}}
    )
    assert (found.state, f"plugins.{next(iter(plugins))}" in found.cure) == ("fault", True)
