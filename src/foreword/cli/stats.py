"""`stats`."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from foreword.app import operations
from foreword.cli.common import AsJson, Flag, print_json, printable_line
from foreword.daemon import link
from foreword.text.cutting import cut
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.context.stats import Figure
    from foreword.context.totals import Rule

FOR_PEOPLE = ("benefit", "cost", "warning")  # the same counts, in words
RULES_SHOWN = 10
RULE_BYTES = 70


def stats(
    *,
    days: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=36_500))] = 30,
    all_projects: Flag = False,
    json: AsJson = False,
) -> None:
    """Show how Foreword helped, and what that cost.

    A reply is on target when the agent reads or edits a file that it named, before the next prompt.
    A rule counts as repeated when a later prompt of yours states it again: in the same words, or
    in any words once `learn` has read that prompt. Requests restored are your messages that were
    given back after a compaction. Tokens are estimated at four bytes each.

    Parameters
    ----------
    days
        How far back to look.
    all_projects
        Count every project, not only this one.
    """
    report = link.read(operations.STATS_SUMMARY, days=days, all_projects=all_projects)
    if json:
        print_json({key: value for key, value in report.items() if key not in FOR_PEOPLE})
        return
    span = "day" if days == 1 else f"{days:,} days"
    period = f"last {span}, in {'every project' if all_projects else 'this project'}"
    if not report["prompts"]:
        print(f"No prompts were answered in the {period}.")
        print("`foreword doctor` checks that your agent's hooks are installed.")
        return
    print(f"The {period}:")
    _print_figures(report["benefit"])
    if rules := report["rules"]:
        print("\nRules:")
        for rule in rules[:RULES_SHOWN]:
            _print_rule(rule)
        if len(rules) > RULES_SHOWN:
            print(f"  and {len(rules) - RULES_SHOWN:,} more; `--json` lists them all")
    print("\nCost:")
    _print_figures(report["cost"])
    if report["warning"]:
        print(f"\n{report['warning']}")


def _print_figures(figures: list["Figure"]) -> None:
    width = max(len(figure["value"]) for figure in figures)
    for figure in figures:
        print(f"  {figure['title']:<20}{figure['value']:>{width}}  {figure['detail']}")


def _print_rule(rule: "Rule") -> None:
    given = f"given in {counted(rule['sessions'], 'session')}" if rule["sessions"] else "not given"
    repeated = f", repeated {counted(rule['repeated'], 'time')}" if rule["repeated"] else ""
    print(f"  {rule['id']}  {cut(printable_line(rule['text']), RULE_BYTES)}  ({given}{repeated})")
