"""The entry point. Commands are named by import path, so each run loads only its own."""

import io
import os
import sys

from cyclopts import App, CycloptsError, Group

from foreword.cli import usage
from foreword.cli.common import printable
from foreword.client import VERSION
from foreword.daemon import link
from foreword.errors import ForewordError

GROUPS = {
    "Set up": {
        "install": "install:install",
        "import": "transfer:import_",
        "uninstall": "install:uninstall",
    },
    "What your agent knows": {
        "remember": "memory:remember",
        "learn": "learn:learn",
        "memory": "memory:app",
        "history": "history:app",
        "search": "code:search",
    },
    "What it was given": {
        "ui": "ui:ui",
        "stats": "stats:stats",
        "recall": "recall:recall",
    },
    "Your data": {
        "pause": "recording:pause",
        "resume": "recording:resume",
        "project": "projects:app",
        "export": "transfer:export",
    },
    "Health": {
        "status": "status:status",
        "doctor": "doctor:doctor",
        "index": "code:index",
        "stop": "status:stop",
    },
    "Servers": {
        "mcp": "mcp:mcp",
        "serve": "server:serve",
        "keys": "server:keys",
    },
}
COMMANDS = {name: place for commands in GROUPS.values() for name, place in commands.items()}


def make_app(first_word: str = "") -> App:
    """Where `first_word` is no command, all are loaded, since the help lists their docstrings."""
    app = App(
        name="foreword",
        help="Gives your coding agent your rules, the code that a prompt is about, and where the"
        " work stood.",
        version=VERSION,
        help_formatter=usage.HelpFormatter(),
    )
    for title, commands in GROUPS.items():
        group = Group.create_ordered(title)
        for order, (name, place) in enumerate(commands.items()):
            app.command(f"{__package__}.{place}", name=name, group=group, sort_key=order)
            if first_word not in COMMANDS:
                app[name]
    options = Group.create_ordered("Options")
    app["--help"].help = "Show this help. After a command, show its options."
    app["--version"].help = "Show the version."
    app["--help"].group = app["--version"].group = options
    return app


def main() -> None:
    if sys.argv[1:2] == ["help"]:
        sys.argv[1:] = [*sys.argv[2:], "--help"]
    run(make_app(*sys.argv[1:2]))


def run(app: App) -> None:
    """Every failure ends here, as one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # stored text may not fit the terminal's encoding
    try:
        try:
            app(exit_on_error=False, print_error=False)
        finally:
            sys.stdout.flush()
            for problem in link.settings_problems:
                print(f"foreword: {printable(problem)}", file=sys.stderr)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `foreword history list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except CycloptsError as error:
        sys.exit(f"foreword: {usage.explain(error, app)}")
    except (ForewordError, OSError) as error:
        if isinstance(error, FileNotFoundError) and error.filename is None:  # from `getcwd`
            sys.exit("foreword: the current folder no longer exists; change to another")
        sys.exit(f"foreword: {printable(str(error))}")
    except Exception as error:
        from foreword.core.log import Log
        from foreword.core.paths import data_folder

        log = Log(data_folder())
        sys.exit(printable(f"foreword: {log.error('command', error)} (details are in {log.path})"))
