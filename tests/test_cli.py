def test_a_usage_error_is_one_line_with_a_hint(user):
    done = user.run("stats", "--dayz", check=False)
    assert done.returncode == 1
    assert done.stderr == "foreword: Unknown option: --dayz. Did you mean --days? See --help.\n"


def test_a_terminal_that_only_knows_ascii(user):
    user.repository()
    user.run("remember", "The café menu is never cached")
    assert "The caf? menu" in user.run("memory", "list", env={"PYTHONIOENCODING": "ascii"}).stdout


def test_a_command_in_a_deleted_folder_says_so(user):
    (gone := user.folder / "gone").mkdir()
    command = ["sh", "-c", 'rmdir "$PWD"; exec foreword status']
    assert "folder no longer exists" in user.execute(command, cwd=gone, check=False).stderr


def test_a_memory_whose_date_has_passed_is_saved_with_a_warning(user):
    assert "has passed" in user.run("remember", "--expires", "2020-01-01", "Use tabs").stdout
    assert "has passed" not in user.run("remember", "--expires", "2999-01-01", "Use uv").stdout
