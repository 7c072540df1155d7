"""`status` and `stop`."""

from foreword.app import operations
from foreword.cli.common import AsJson, print_json, printable
from foreword.core.paths import data_folder
from foreword.daemon import link, lock


def status(*, json: AsJson = False) -> None:
    """Show what is running, indexed and recorded, and any faults."""
    report = None if lock.holder(data_folder()) else link.run_here(operations.STATUS_REPORT)
    # Only a daemon takes up queued events, or upgrades a database that cannot be read as it is.
    if report is None or report["recording"].get("queued", True):
        report = link.read(operations.STATUS_REPORT)
    link.settings_problems.clear()  # they are part of the report
    if json:
        print_json(report)
        return
    running = f"running as process {report['pid']}"
    project = f"{report['project_name']}, in {report['project']}"
    rows = [
        ("project", project + ("" if report["enabled"] else " (Foreword is switched off here)")),
        ("data", report["home"]),
        ("daemon", running if report["pid"] else "not running; the next prompt starts it"),
        *((name, value["summary"]) for name, value in report.items() if isinstance(value, dict)),
        ("working on", ", ".join(report["jobs"])),
        *(("setting", problem) for problem in report["settings_problems"]),
        *(("fault", f"{fault['area']}: {fault['cause']}") for fault in report["faults"]),
    ]
    for name, text in rows:
        if text:
            print(f"{name:<11}{printable(text)}")
    if report["faults"]:
        print("`foreword doctor` says how to fix each fault.")


def stop() -> None:
    """Stop the daemon. The next prompt starts it again."""
    print("Stopped the daemon." if link.stop(data_folder()) else "The daemon is not running.")
