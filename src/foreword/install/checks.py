"""What `doctor` checks and repairs in the hosts."""

from contextlib import suppress

from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.install import launcher, manifest, probe, versions
from foreword.install.commands import installers_for
from foreword.install.installer import Installer
from foreword.install.probe import FIX


def checks(request: Request) -> list[Check]:
    installed = _installed(request)
    found = [
        Check(
            each.host, "note", "Foreword is not set up in it", f"run `foreword install {each.host}`"
        )
        for each in installers_for(request, (), project=False)
        if each.is_host_present() and not any(each.host == other.host for other in installed)
    ]
    if not installed:
        return [
            Check(
                "hosts",
                "fault",
                "Foreword is not set up in any coding CLI",
                "run `foreword install`",
            )
        ]
    with probe.scratch(request.env) as (project, env):
        for installer in installed:
            found += versions.check(installer.host, installer.setup, installer.target)
            try:
                found += [*_check_entries(request, installer), probe.check(installer, project, env)]
            except ForewordError as error:
                found.append(Check.fault(installer.host, error))
    return found


def repair(request: Request) -> list[str]:
    """Only where Foreword was installed before, and nothing that is another tool's."""
    done = []
    for installer in _installed(request):
        with suppress(ForewordError):  # `checks` reports it
            changes = installer.plan_install()
            is_stale = not launcher.is_current(request.home, installer.host)
            if changes or is_stale:
                installer.install(changes)
                done.append(f"installed the hooks for {installer.setup.title} again")
    return done


def _installed(request: Request) -> list[Installer]:
    found = [each for each in installers_for(request, (), project=False) if each.is_installed()]
    with suppress(ForewordError):
        # A project's files may have come with its clone, so only our own record counts there.
        installs = manifest.load(request.home).installs
        found += [
            each for each in installers_for(request, (), project=True) if each.record in installs
        ]
    return found


def _check_entries(request: Request, installer: Installer) -> list[Check]:
    host = installer.host
    found = [
        Check(host, "fault", f"Foreword's entries in {change.path} are missing or out of date", FIX)
        for change in installer.plan_install()
    ]
    if not launcher.is_current(request.home, host):
        script = launcher.path(request.home, host)
        found.append(
            Check(
                host, "fault", f"{script} is missing, or belongs to another copy of Foreword", FIX
            )
        )
    found += installer.blockers()
    if not found:
        found.append(Check(host, "ok", f"installed in {installer.record.folder}"))
    for peer in installer.peers():
        detail = f"{peer.name} is also set up, in {peer.path}"
        found.append(
            Check(host, "note", detail, f"run `foreword install {host} --replace` to remove it")
        )
    return found
