"""`install` and `uninstall`."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from foreword.cli.common import Flag, fail_if_any, in_this_process, own_request, printable
from foreword.cli.learn import carry_out, confirm, show_plan
from foreword.daemon import link
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.core.request import Request
    from foreword.install.commands import Report

IMPORT_HINT = "`foreword import` brings in your past sessions."
LEARN_HINT = "`foreword learn` has your model find the rules in them."


def install(
    *hosts: str, project: Flag = False, dry_run: Flag = False, replace: Flag = False
) -> None:
    """Add Foreword's hooks and MCP server to your coding CLIs.

    Only Foreword's own entries change, and each file is backed up first. Running it again is safe.
    On a terminal it then offers to import your past sessions, and to learn your rules from them.

    Parameters
    ----------
    hosts
        Any of claude-code, codex, copilot, gemini, openclaw and opencode, or all. With none, those
        found.
    project
        For this project only, in its own settings files.
    dry_run
        Show what would change, and change nothing.
    replace
        Take out the hooks of semble-hooks, memserv and ContextWeave, and carry their settings over.
    """
    from foreword.install import commands

    request = own_request()
    report = commands.install(request, hosts, project=project, dry_run=dry_run, replace=replace)
    if not report.lines and not report.errors:
        report.lines += [*_without_a_host(), *_about_path(request)]
    transcripts = commands.past_transcripts(request, report.hosts)
    is_done = bool(report.hosts) and not dry_run
    if is_done and project:
        report.lines.append("These files name paths on this machine, so keep them out of git.")
    if is_done:
        report.lines += [*_about_model(request), *_about_path(request)]
    _show(report)
    if is_done:
        print("`foreword doctor` checks that it all works.")
        if sys.stdin.isatty():
            _offer_import(transcripts)
            _offer_learning(report.hosts)
        else:
            print(f"{IMPORT_HINT} {LEARN_HINT}")


def uninstall(*hosts: str, project: Flag = False, dry_run: Flag = False) -> None:
    """Take Foreword out of your coding CLIs. Your data stays.

    It also stops the daemon.

    Parameters
    ----------
    hosts
        Any of claude-code, codex, copilot, gemini, openclaw and opencode. With none, or all, every
        one.
    project
        Undo `install --project` here.
    dry_run
        Show what would change, and change nothing.
    """
    from foreword.install import commands

    request = own_request()
    report = commands.uninstall(request, hosts, project=project, dry_run=dry_run)
    if not dry_run and link.stop(request.home):
        report.lines.append("Stopped the daemon.")
    report.lines += _what_stays(request)
    _show(report)


def _without_a_host() -> Iterator[str]:
    from foreword.hosts import NAMES

    yield "No host was found, so no hooks were added."
    yield 'In a project, `foreword search "what you look for"` works without one.'
    yield f"Run `foreword install` again once you have one of these: {', '.join(NAMES)}."
    yield "If you have one already, name it, as in `foreword install codex`."


def _about_model(request: "Request") -> Iterator[str]:
    from foreword.search import download, model

    embedding = request.settings.embedding
    if not embedding.enabled:
        return
    if model.lacks_runtime(embedding, request.env):
        yield f"Search is by words only: {model.NO_RUNTIME}."
    elif not download.find(embedding, request.env):
        yield (
            f"The first session downloads the model {embedding.model} from Hugging Face, in the"
            " background. Until then, and with embedding.enabled off, search is by words."
        )


def _about_path(request: "Request") -> Iterator[str]:
    program = Path(sys.argv[0]).absolute()
    if program.name == "foreword" and not shutil.which("foreword", path=request.env.get("PATH")):
        folder = shlex.quote(str(program.parent))
        yield "`foreword` is not on your PATH. Run this, and add it to your shell's profile:"
        yield f'  export PATH={folder}:"$PATH"'


def _what_stays(request: "Request") -> Iterator[str]:
    from semble_grammars.cache import cache_dir  # type: ignore[import-untyped]

    from foreword.search import download

    if request.home.exists():
        yield f"Your history and memories remain in {request.home}; delete it to erase them."
    yield f"The tool itself remains in {sys.prefix}; `{_removal_command()}` removes it."
    if cache_dir().exists():
        yield f"The grammars' cache remains in {cache_dir()}; it is safe to delete."
    model = download.find(request.settings.embedding, request.env)
    if model and model.parent.name == "snapshots":  # else it is a folder of the user's own
        yield f"The embedding model remains in {model.parents[1]}; other programs may share it."


def _removal_command() -> str:
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool uninstall foreword"
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx uninstall foreword"
    return "pip uninstall foreword"


def _show(report: "Report") -> None:
    for line in report.lines:
        print(printable(line))
    fail_if_any(report.errors)


def _offer_import(transcripts: int) -> None:
    if transcripts and confirm(f"Import your past sessions ({counted(transcripts, 'file')}) now?"):
        from foreword.cli.transfer import import_

        import_()
    else:
        print(IMPORT_HINT)


def _offer_learning(hosts: list[str]) -> None:
    from foreword.install import commands
    from foreword.memory.learn import command

    with in_this_process() as (app, request):
        plan = command.plan(app.projects, request, here=False, host="")
        if plan.jobs:
            print("Your model can find the standing rules in what you have told your agents.")
            show_plan(plan)
        if plan.jobs and confirm("Learn your rules now?"):
            carry_out(app, request, plan)
        else:
            print(LEARN_HINT)
        if commands.may_learn_in_background(request, hosts) and confirm(
            "After each session, have the CLI that it ran in read your messages for rules?"
            f" That takes up to {request.settings.llm.max_calls_per_day} calls a day."
        ):
            print(f"Set llm.provider to host in {commands.learn_in_background(request)}.")
