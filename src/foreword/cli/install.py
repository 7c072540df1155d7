"""`install` and `uninstall`."""

import sys
from typing import TYPE_CHECKING

from foreword.cli.common import Flag, fail_if_any, in_this_process, own_request, printable
from foreword.cli.learn import carry_out, confirm, show_plan
from foreword.daemon import link
from foreword.text.plurals import counted

if TYPE_CHECKING:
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
        Any of claude-code, codex, gemini, openclaw and opencode, or all. With none, those found.
    project
        For this project only, in its own settings files.
    dry_run
        Show what would change, and change nothing.
    replace
        Take out the hooks of semble-hooks, memserv and ContextWeave, and carry their settings over.
    """
    from foreword.install import commands
    from foreword.search import download

    request = own_request()
    report = commands.install(request, hosts, project=project, dry_run=dry_run, replace=replace)
    embedding = request.settings.embedding
    will_download = embedding.enabled and not download.find(embedding, request.env)
    transcripts = commands.past_transcripts(request, report.hosts)
    is_done = bool(report.hosts) and not dry_run
    if is_done and project:
        report.lines.append("These files name paths on this machine, so keep them out of git.")
    if is_done and will_download:
        report.lines.append(
            f"The first session downloads the model {embedding.model} from Hugging Face, in the"
            " background. Until then, and with embedding.enabled off, search is by words."
        )
    _show(report)
    if is_done:
        print("`foreword doctor` checks that it all works.")
        if sys.stdin.isatty():
            _offer_import(transcripts)
            _offer_learning(report.hosts)
        else:
            print(f"{IMPORT_HINT} {LEARN_HINT}")


def uninstall(*hosts: str, project: Flag = False, dry_run: Flag = False) -> None:
    """Take Foreword out of your coding CLIs, and stop the daemon. Your data stays.

    Parameters
    ----------
    hosts
        Any of claude-code, codex, gemini, openclaw and opencode. With none, or all, every one.
    project
        Undo `install --project` here.
    dry_run
        Show what would change, and change nothing.
    """
    from foreword.install import commands

    request = own_request()
    report = commands.uninstall(request, hosts, project=project, dry_run=dry_run)
    home = request.home
    if not dry_run and link.stop(home):
        report.lines.append("Stopped the daemon.")
    if home.exists():
        report.lines.append(f"Your history and memories remain in {home}; delete it to lose them.")
    _show(report)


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
