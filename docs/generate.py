"""Write the parts of the manual that come from the code: `python docs/generate.py`."""

import io
import json
from pathlib import Path
from typing import get_args

import msgspec
from rich.console import Console

from foreword.cli.main import COMMANDS, make_app
from foreword.settings.schema import DaemonSettings, Settings
from foreword.settings.values import expected, fields_by_key

DOCS = Path(__file__).parent
MARKER = "<!-- The rest of this page is written by docs/generate.py. -->"


def settings_rows(section, prefix=""):
    for key, field in fields_by_key(section).items():
        if isinstance(field.default, msgspec.Struct):
            yield from settings_rows(type(field.default), f"{prefix}{key}.")
        else:
            values = expected(field).removeprefix("a number from ")
            effect = get_args(field.type)[1].description
            yield f"| `{prefix}{key}` | `{json.dumps(field.default)}` | {values} | {effect} |"


def settings_table():
    rows = [*settings_rows(Settings), *settings_rows(DaemonSettings)]
    return "\n".join(["| Key | Default | Values | Effect |", "|---|---|---|---|", *rows])


def command_sections(root, path=()):
    app = root
    for name in path:
        app = app[name]
    text = io.StringIO()
    root.help_print(list(path), console=Console(file=text, width=96, color_system=None))
    lines = "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines())
    heading = f"{'#' * (len(path) + 1)} foreword {' '.join(path)}\n\n" if path else ""
    yield f"{heading}```text\n{lines}\n```"
    for name in app if path else COMMANDS:
        if not name.startswith("-"):
            yield from command_sections(root, (*path, name))


def pages():
    generated = {
        DOCS / "configuration.md": settings_table(),
        DOCS / "commands.md": "\n\n".join(command_sections(make_app())),
    }
    return {
        path: f"{path.read_text().partition(MARKER)[0]}{MARKER}\n\n{text}\n"
        for path, text in generated.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
