"""`project list`, `rename`, `join` and `split`."""

from cyclopts import App

from foreword.app import operations
from foreword.cli.common import AsJson, print_json, printable
from foreword.daemon import link
from foreword.text.plurals import counted

app = App(name="project", help="See and change what counts as one project.")


@app.command(name="list")
def list_(*, json: AsJson = False) -> None:
    """List your projects. A star marks this one."""
    answer = link.read(operations.PROJECTS_LISTING)
    if json:
        print_json(answer)
        return
    width = max((len(project["name"]) for project in answer["projects"]), default=0)
    for project in answer["projects"]:
        star, name = "*" if project["current"] else " ", project["name"].ljust(width)
        # Without a remote, the key is the folder in which the project was first seen.
        place = (project["key"].startswith("/") and project["folder"]) or project["key"]
        print(printable(f"{star} {name} {counted(project['sessions'], 'session'):>14}  {place}"))
    if not answer["projects"]:
        print("There are no projects yet. `foreword import` reads your past sessions.")


@app.command
def rename(name: str, /) -> None:
    """Give this project another name.

    Parameters
    ----------
    name
        The new name.
    """
    name = link.call(operations.PROJECTS_RENAME, name)
    print(f"This project is now called {printable(name)}.")


@app.command
def join(other: str, /) -> None:
    """Make another project part of this one.

    They then share history and memories.

    Parameters
    ----------
    other
        Its folder, or its name or key as `project list` shows them.
    """
    name = link.call(operations.PROJECTS_JOIN, other=other)
    print(printable(f"{other} is now part of {name}."))


@app.command
def split(*memories: str) -> None:
    """Make this checkout a project of its own.

    It takes its sessions along, and the memories that were made from them.

    Parameters
    ----------
    memories
        The ids of other memories to take along, such as those that were saved by hand.
    """
    moved = link.call(operations.PROJECTS_SPLIT, labels=memories)
    sessions = counted(moved["sessions"], "session")
    print(printable(f"{moved['name']} is a project of its own, with {sessions}."))
    if moved["left"]:
        print("These memories come from no session and stayed behind:")
        for label, text in moved["left"]:
            print(printable(f"  {label}  {text}"))
        print("To take some along, run `foreword project split` with their ids.")
