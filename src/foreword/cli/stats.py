"""`stats`."""

from typing import Annotated

from cyclopts import Parameter, validators

from foreword.app import operations
from foreword.cli.common import AsJson, Flag, print_json
from foreword.daemon import link

TIER_NAMES = {"code": "code shown", "pointer": "pointers", "rule": "rules", "memory": "memories"}


def stats(
    *,
    days: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=36_500))] = 30,
    all_projects: Flag = False,
    json: AsJson = False,
) -> None:
    """Show what was injected, what it cost, and how much of it the agent used.

    A file counts as used when the agent reads or edits it before the next prompt.

    Parameters
    ----------
    days
        How far back to look.
    all_projects
        Count every project, not only this one.
    """
    report = link.read(operations.STATS_SUMMARY, days=days, all_projects=all_projects)
    if json:
        print_json(report)
        return
    if not (prompts := report["prompts"]):
        print(f"No prompts were recorded {'' if all_projects else 'here '}in the last {days} days.")
        return
    total = report["prompt_bytes"]
    rows = [
        ("prompts", f"{prompts:,}, of which {report['prompts_with_context']:,} got context"),
        ("injected", f"{total:,} bytes, {total // prompts:,} a prompt"),
        ("restored", f"{report['other_bytes']:,} bytes at starts and after compactions"),
        ("answered in", f"{report['median_ms']:.1f} ms (median), {report['p95_ms']:.1f} ms (p95)"),
    ]
    for tier in report["tiers"]:
        count, used = tier["count"], tier["used"]
        share = "" if used is None else f", {used:,} used ({used / count:.0%})"
        rows.append((TIER_NAMES[tier["tier"]], f"{count:,} in {tier['bytes']:,} bytes{share}"))
    print(f"The last {days} days, in {'every project' if all_projects else 'this project'}:")
    for name, text in rows:
        print(f"  {name:<13}{text}")
