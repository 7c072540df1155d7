"""`doctor`."""

import sys

from foreword.app import operations
from foreword.cli.common import AsJson, Flag, print_json, printable
from foreword.core.paths import data_folder
from foreword.daemon import link, lock
from foreword.text.plurals import counted

SYMBOLS = {"ok": "✓", "note": "·", "fault": "✗"}


def doctor(*, fix: Flag = False, json: AsJson = False) -> None:
    """Check that everything works, and say how to fix what does not.

    The exit status is 1 if there is a fault.

    Parameters
    ----------
    fix
        First make the fixes that are safe.
    """
    fixed = []
    try:
        if fix:
            link.stop(data_folder())  # the cures must come from this install, whoever's daemon ran
            fixed = link.call(operations.DOCTOR_REPAIR)
        checks = link.call(operations.DOCTOR_EXAMINE)
        daemon = {"state": "ok", "detail": f"running as process {lock.holder(data_folder())}"}
    except link.Unreachable as error:
        checks = link.run_here(operations.DOCTOR_EXAMINE)
        cure = "run this outside any sandbox, and fix the faults below"
        daemon = {"state": "fault", "detail": str(error), "cure": cure}
    link.settings_problems.clear()  # they are among the checks
    checks.insert(0, {"name": "daemon", **daemon})
    faults = sum(check["state"] == "fault" for check in checks)
    if json:
        print_json({"ok": not faults, "fixed": fixed, "checks": checks})
    else:
        for action in fixed:
            print(_sentence(action))
        for check in checks:
            print(printable(f"{SYMBOLS[check['state']]} {check['name']}: {check['detail']}"))
            if cure := check.get("cure", ""):
                print(f"    {_sentence(cure)}")
        print(f"{counted(faults, 'fault')}." if faults else "No faults.")
    if faults:
        sys.exit(1)


def _sentence(clause: str) -> str:
    return printable(f"{clause[:1].upper()}{clause[1:]}.")
