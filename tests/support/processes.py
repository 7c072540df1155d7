"""Finding the processes that a test's scratch user has caused."""

import psutil


def processes_of(user):
    found = []
    for process in psutil.process_iter():
        try:
            is_theirs = process.environ().get("HOME") == str(user.home)
            if (
                is_theirs
                and process.status() != psutil.STATUS_ZOMBIE
                and process != psutil.Process()
            ):
                found.append(process)
        except psutil.Error:
            continue
    return found


def module_of(process):
    try:
        return "".join(process.cmdline()[-1:])
    except psutil.Error:
        return ""


def is_daemon_or_handoff(process):
    return module_of(process).startswith("foreword.daemon")


def daemons_of(user):
    return [process for process in processes_of(user) if module_of(process) == "foreword.daemon"]
