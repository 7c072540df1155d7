"""`learn`."""

import sys
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from foreword.app import operations
from foreword.cli.common import Flag, fail_if_any, in_this_process, printable, progress
from foreword.daemon import link
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.app.wiring import App
    from foreword.core.request import Request
    from foreword.memory.learn.command import Plan, Report
    from foreword.memory.records import Memory


def learn(
    *,
    yes: Annotated[Flag, Parameter(alias="-y")] = False,
    dry_run: Flag = False,
    here: Flag = False,
    host: str = "",
) -> None:
    """Have a model find your rules in past sessions.

    Each session is read by the CLI that it ran in, or by `llm.provider` if that is set. It first
    says how much would be sent, and where. Running it again reads only what is new.

    Parameters
    ----------
    yes
        Send without asking.
    dry_run
        Say what would be sent, and send nothing.
    here
        Only this project.
    host
        Have this host read every session: claude-code or codex.
    """
    from foreword.memory.learn import command

    with in_this_process() as (app, request):
        plan = command.plan(app.projects, request, here, host)
        show_plan(plan)
        if not (plan.jobs or plan.errors or plan.left_out):
            print("There is nothing new to read. `foreword import` brings in past sessions.")
        if plan.jobs and not dry_run:
            if yes or confirm("Send it?"):
                carry_out(app, request, plan)
            elif not sys.stdin.isatty():
                plan.errors.append("nothing was sent; give --yes to send it")
    fail_if_any(plan.errors)


def confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_plan(plan: "Plan") -> None:
    if plan.jobs:
        print(
            "To find your rules, a model would read your messages, with secrets removed.\n"
            "Each is sent with the end of the agent's answer before it."
        )
    for job in plan.jobs:
        amount = (
            f"{counted(job.messages, 'message')} of {counted(len(job.session_ids), 'session')},"
            f" about {job.tokens:,} tokens in {counted(job.calls, 'call')}"
        )
        print(printable(f"  {job.project}: {amount}, to {job.model.recipient}"))
    for reason, sessions in plan.left_out.items():
        print(printable(f"Left out {counted(sessions, 'session')}: {reason}."))


def carry_out(app: "App", request: "Request", plan: "Plan") -> None:
    from foreword.memory.learn import command

    with progress("Reading") as draw:

        def on_progress(done: int, total: int) -> None:
            draw(done, total)
            if not sys.stderr.isatty():
                print(f"Read {done:,} of {counted(total, 'message')}.", file=sys.stderr)

        sys.stdout.flush()
        draw(0, sum(job.messages for job in plan.jobs))
        report = command.run(app.capture, app.batch_reader, request, plan.jobs, on_progress)
    link.call(operations.IMPORT_FINISH)
    if report.messages:
        _show_report(report)
    if report.errors:
        fail_if_any(
            [*plan.errors, *report.errors, "nothing is lost; run `foreword learn` again to go on"]
        )


def _show_report(report: "Report") -> None:
    rules = sorted(report.rules.values(), key=lambda rule: -rule.strength)
    lines = [
        f"{rule.label}  {rule.text}" + (f" (said {rule.strength} times)" * (rule.strength > 1))
        for rule in rules
    ]
    lines += [f"{_quoted(new)} replaces {_quoted(old)}." for old, new in report.replaced]
    lines += [
        f"Conflict: {_quoted(new)} may contradict {_quoted(old)}. Both hold until you choose."
        for old, new in report.conflicts
    ]
    if rules:
        lines.append("Check them with `foreword memory review`, or on the page of `foreword ui`.")
    repeated = sum(rule.strength > 1 for rule in rules)
    ending = f"; you had repeated {repeated:,} of them" if repeated else ""
    lines.append(f"Found {counted(len(rules), 'rule')}{ending}.")
    print(printable("\n".join(lines)))


def _quoted(rule: "Memory") -> str:
    return f'"{rule.text}" ({rule.label})'
