def test_a_usage_error_is_one_line_with_a_hint(user):
    done = user.run("stats", "--dayz", check=False)
    assert done.returncode == 1
    assert done.stderr == "foreword: Unknown option: --dayz. Did you mean --days? See --help.\n"


def test_a_terminal_that_only_knows_ascii(user):
    user.repository()
    user.run("remember", "The café menu is never cached")
    assert "The caf? menu" in user.run("memory", "list", env={"PYTHONIOENCODING": "ascii"}).stdout
