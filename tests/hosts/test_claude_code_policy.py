def test_doctor_fails_while_a_policy_allows_only_managed_hooks(user):
    user.run("install", "claude-code")
    folder = user.folder / "policy"
    (folder / "managed-settings.d").mkdir(parents=True)
    env = {"CLAUDE_CODE_MANAGED_SETTINGS_PATH": str(folder), "PATH": "/usr/bin:/bin"}

    (folder / "managed-settings.json").write_text('{"allowManagedHooksOnly": true}')
    done = user.run("doctor", env=env, check=False)
    assert done.returncode == 1
    assert "managed-settings.json sets allowManagedHooksOnly" in done.stdout

    (folder / "managed-settings.d/10-hooks.json").write_text('{"allowManagedHooksOnly": false}')
    assert "No faults." in user.run("doctor", env=env).stdout
