"""`doctor` fails where hooks are in place and their context would still not reach the model."""

import os

import pytest

from foreword.install.hosts import codex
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
    assert "named no version" in doctor("exit 1").stdout


def test_codex_hooks_that_await_trust_or_are_off_are_faults_with_no_codex_on_path(user):
    user.run("install", "codex")
    with (user.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[hooks.state."{user.home}/.codex/hooks.json:stop:0:0"]\nenabled = false\n')
    done = user.run("doctor", env={"PATH": NO_HOSTS}, check=False)
    assert done.returncode == 1
    assert "✗ codex: Codex skips a hook until you trust it" in done.stdout
    assert "turns off 1 of our hooks" in done.stdout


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
