"""How the help looks, and what is said of a command line that cannot be parsed."""

from typing import TYPE_CHECKING

from cyclopts import (
    App,
    CoercionError,
    CycloptsError,
    MissingArgumentError,
    UnknownCommandError,
    UnusedCliTokensError,
)

if TYPE_CHECKING:
    from cyclopts.help import HelpPanel
    from rich.console import Console, ConsoleOptions

NAME_WIDTH = 11  # so that the groups of commands line up


class HelpFormatter:
    """Plain columns, and a default only where it says something."""

    def render_usage(self, console: "Console", options: "ConsoleOptions", usage: object) -> None:
        console.out(f"Usage: {usage}", highlight=False)

    def __call__(self, console: "Console", options: "ConsoleOptions", panel: "HelpPanel") -> None:
        from rich.padding import Padding
        from rich.table import Column, Table
        from rich.text import Text

        if not panel.entries:
            return
        names = Column(style="cyan", min_width=NAME_WIDTH, no_wrap=True)
        table = Table.grid(names, Column(), padding=(0, 2))
        for entry in panel.entries:
            if entry.default not in (None, "False", '""', "0"):
                entry.description.append(Text(f"Default: {entry.default}.", "dim"))
            table.add_row(Text(" ".join(entry.display_labels_with_metavar)), entry.description)
        title = Text(f"{str(panel.title).replace('Parameters', 'Options')}:", "bold")
        console.print(title, Padding(table, (0, 0, 0, 2), expand=False), "")


def explain(error: CycloptsError, root: App) -> str:
    command = " ".join((root.name[0], *(error.command_chain or ())))
    match error:
        case UnknownCommandError(unused_tokens=[word, *_], app=App() as app):
            meant = " or ".join(f"`{command} {name}`" for name in _meant(word, app))
            kind = "option" if word.startswith("-") else "command"
            problem = f"there is no {kind} {word!r}." + f" Did you mean {meant}?" * bool(meant)
        case UnusedCliTokensError(unused_tokens=[word, *_]):
            problem = f"{word!r} is one argument too many."
        case MissingArgumentError(argument=argument) if argument:
            name = argument.name
            problem = f"{name} needs a value." if name.startswith("-") else f"{name} is missing."
        case CoercionError(argument=argument, token=token) if (
            argument and token and (error.target_type is int)
        ):
            problem = f"{argument.name} takes a whole number, not {token.value!r}."
        case _:
            problem = " ".join(str(error).split())
    return f"{problem} See `{command} --help`."


def _meant(word: str, app: App) -> list[str]:
    """The subcommands of that very name, or else the command that is spelled most like it."""
    from difflib import get_close_matches

    names = [name for name in app if not name.startswith("-")]
    inner = [f"{name} {word}" for name in names if word in app[name]]
    return inner or get_close_matches(word, names, n=1, cutoff=0.7)
