"""The entry point. Commands are named by import path, so each run loads only its own."""

import io
import os
import sys

from cyclopts import App, CycloptsError

from foreword.client import VERSION
from foreword.daemon import link
from foreword.errors import ForewordError

COMMANDS = {
    "install": "install:install",
    "uninstall": "install:uninstall",
    "index": "code:index",
    "search": "code:search",
    "recall": "recall:recall",
    "history": "history:app",
    "remember": "memory:remember",
    "learn": "learn:learn",
    "memory": "memory:app",
    "project": "projects:app",
    "import": "transfer:import_",
    "export": "transfer:export",
    "pause": "recording:pause",
    "resume": "recording:resume",
    "status": "status:status",
    "stats": "stats:stats",
    "doctor": "doctor:doctor",
    "stop": "status:stop",
    "mcp": "mcp:mcp",
    "serve": "server:serve",
    "keys": "server:keys",
    "ui": "ui:ui",
}


def make_app() -> App:
    app = App(
        name="foreword",
        help="Hands a coding agent the code and the past decisions that matter, on every prompt.",
        version=VERSION,
    )
    for name, place in COMMANDS.items():
        app.command(f"{__package__}.{place}", name=name)
    return app


def main() -> None:
    run(make_app())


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
                print(f"foreword: {problem}", file=sys.stderr)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `foreword history list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except CycloptsError as error:
        sys.exit(f"foreword: {' '.join(str(error).split())} See --help.")
    except (ForewordError, OSError) as error:
        if isinstance(error, FileNotFoundError) and error.filename is None:  # from `getcwd`
            sys.exit("foreword: the current folder no longer exists; change to another")
        sys.exit(f"foreword: {error}")
    except Exception as error:
        from foreword.core.log import Log
        from foreword.core.paths import data_folder

        log = Log(data_folder())
        sys.exit(f"foreword: {log.error('command', error)} (details are in {log.path})")
