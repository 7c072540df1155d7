import re
import sys

import pytest

from foreword.cli.main import COMMANDS, make_app


@pytest.mark.parametrize(
    ("words", "problem", "command"),
    [
        ("stats --dayz", "Unknown option: --dayz. Did you mean --days?", "stats "),
        ("hsitory", "there is no command 'hsitory'. Did you mean `foreword history`?", ""),
        ("pin", "there is no command 'pin'. Did you mean `foreword memory pin`?", ""),
        ("project xyz", "there is no command 'xyz'.", "project "),
        ("status now", "'now' is one argument too many.", "status "),
        ("search", "QUERY is missing.", "search "),
        ("ui --port x", "--port takes a whole number, not 'x'.", "ui "),
    ],
)
def test_a_usage_error_is_one_line_with_a_hint(user, words, problem, command):
    done = user.run(*words.split(), check=False)
    assert done.returncode == 1
    assert done.stderr == f"foreword: {problem} See `foreword {command}--help`.\n"


def test_the_help_groups_and_describes_every_command(user):
    text = user.run("--help").stdout
    assert re.findall(r"^  ([a-z]+) +[A-Z]\S* \S", text, re.MULTILINE) == list(COMMANDS)
    assert "Set up:\n  install" in text
    assert user.run().stdout == user.run("help").stdout == text
    assert "--all-projects" in user.run("help", "history", "list").stdout


def test_every_subcommand_and_option_is_described():
    def undescribed(app, path):
        if not app.help:
            yield path
        if app.default_command:
            for argument in app.assemble_argument_collection(parse_docstring=True):
                if argument.show and not argument.parameter.help:
                    yield f"{path} {argument.name}"
        for name in app:
            if not name.startswith("-"):
                yield from undescribed(app[name], f"{path} {name}")

    assert list(undescribed(make_app(), "foreword")) == []


def test_a_command_loads_no_other(user):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from foreword.cli.main import main; main()"
    loaded = user.execute([sys.executable, "-c", script, "stop"]).stdout.split()
    assert "foreword.cli.status" in loaded
    assert not {"foreword.cli.history", "rich", "sqlalchemy"} & set(loaded)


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
