"""Installing into the hosts, uninstalling, and what `doctor` checks and mends in them."""

import codecs
import copy
import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from foreword import hosts
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.hosts.common.fields import Json
from foreword.hosts.setup import config_files, launcher, manifest, peers, probe
from foreword.hosts.setup.config_files import Syntax
from foreword.hosts.setup.entries import SettingsFile, Target
from foreword.hosts.setup.installer import Change, Installer, Peer

FIX = "run `foreword doctor --fix`"


@dataclass
class Report:
    lines: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)  # those for which all went well

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One host's trouble does not hold up the others."""
        try:
            yield
        except (ForewordError, OSError) as error:
            self.errors.append(str(error))


def install(
    request: Request, names: Sequence[str], *, project: bool, dry_run: bool, replace: bool
) -> Report:
    installers = _installers(request, names, project)
    if not names:
        installers = [each for each in installers if each.is_host_present()]
    if not installers:
        raise ForewordError(f"no host was found; name one of {', '.join(hosts.NAMES)}, or `all`")
    report = Report()
    for installer in installers:
        title = installer.setup.title
        if not installer.setup.files:
            skipped = f"{title} has no settings for one project; install it without --project"
            (report.errors if installer.host in names else report.lines).append(skipped)
            continue
        with report.attempt():
            found, changes = list(installer.peers()), installer.plan_install(replace)
            carried = _carry_over(found, installer.target) if replace else None
            if not dry_run:
                installer.install(changes, replace)
                if carried and carried.new:
                    config_files.write(carried.path, carried.new)
            done = "would install" if dry_run else "installed"
            report.lines.append(f"{title}: {done if changes else 'already installed'}")
            report.lines += _described(request, [*changes, *filter(None, [carried])], dry_run)
            report.lines += [f"  {_about_peer(peer, replace, dry_run)}" for peer in found]
            report.lines += _after_removal(installer) if replace and found else []
            if not dry_run:
                report.lines += [f"  {step}" for step in installer.setup.steps]
                report.lines += [f"  {c.detail}: {c.cure}." for c in _blockers(request, installer)]
            report.hosts.append(installer.host)
            if not dry_run and probe.needs_compiling():
                with probe.scratch(request.env) as (sample, env):
                    probe.check(installer, sample, env)
    return report


def uninstall(request: Request, names: Sequence[str], *, project: bool, dry_run: bool) -> Report:
    report = Report()
    installers = _installers(request, names, project)
    for installer in installers:
        with report.attempt():
            is_installed = installer.is_installed()
            # An unreadable file of a host that Foreword was never put into is no concern of ours.
            is_concerned = is_installed or installer.host in names
            changes = installer.plan_uninstall(report.errors if is_concerned else [])
            if not dry_run:
                installer.uninstall(changes)
            if is_installed:
                done = "would uninstall" if dry_run else "uninstalled"
                report.lines.append(f"{installer.setup.title}: {done}")
                report.lines += _described(request, changes, dry_run)
                report.lines += _after_removal(installer)
    if not report.lines and not report.errors:
        report.lines.append("There is nothing to uninstall.")
    removed = [installer.record for installer in installers]
    report.lines += [
        f"Still installed for {other.host} in {other.folder}"
        + ("; run `foreword uninstall --project` there." if other.is_project else ".")
        for other in manifest.load(request.runtime.home).installs
        if other not in removed
    ]
    return report


def past_transcripts(request: Request, names: Sequence[str]) -> int:
    return sum(len(hosts.get(name).transcripts(request.env)) for name in names)


def checks(request: Request) -> list[Check]:
    installed = _installed(request)
    found = [
        Check(each.host, "note", "is here, without Foreword", f"run `foreword install {each.host}`")
        for each in _installers(request, (), project=False)
        if each.is_host_present() and not any(each.host == other.host for other in installed)
    ]
    if not installed:
        return [Check("hosts", "fault", "no host has Foreword's hooks", "run `foreword install`")]
    with probe.scratch(request.env) as (project, env):
        for installer in installed:
            try:
                found += [*_check_entries(request, installer), probe.check(installer, project, env)]
            except ForewordError as error:
                cause, _, cure = str(error).rpartition("; ")
                found.append(Check(installer.host, "fault", cause or cure, cure))
    return found


def repair(request: Request) -> list[str]:
    """Only where Foreword was installed before, and nothing that is another tool's."""
    done = []
    for installer in _installed(request):
        with suppress(ForewordError):  # `checks` reports it
            changes = installer.plan_install()
            is_stale = not launcher.is_current(request.runtime.home, installer.host)
            if changes or is_stale:
                installer.install(changes)
                done.append(f"installed the hooks for {installer.setup.title} again")
    return done


def _installers(request: Request, names: Sequence[str], project: bool) -> list[Installer]:
    root = request.workspace.root
    if project and root.resolve() == request.user_home.resolve():
        raise ForewordError("your home folder is not a project; leave out --project")
    named = [hosts.get(name).name for name in dict.fromkeys(names) if name != "all"]
    target = Target(request.env, request.runtime.home, root, project)
    return [
        Installer(name, target)
        for name in (hosts.NAMES if "all" in names else named or hosts.NAMES)
    ]


def _installed(request: Request) -> list[Installer]:
    found = [each for each in _installers(request, (), project=False) if each.is_installed()]
    with suppress(ForewordError):
        # A project's files may have come with its clone, so only our own record counts there.
        installs = manifest.load(request.runtime.home).installs
        found += [
            each for each in _installers(request, (), project=True) if each.record in installs
        ]
    return found


def _check_entries(request: Request, installer: Installer) -> list[Check]:
    host = installer.host
    found = [
        Check(host, "fault", f"our entries in {change.path} are missing or out of date", FIX)
        for change in installer.plan_install()
    ]
    if not launcher.is_current(request.runtime.home, host):
        script = launcher.path(request.runtime.home, host)
        found.append(Check(host, "fault", f"{script} is missing or from another install", FIX))
    found += _blockers(request, installer)
    if not found:
        found.append(Check(host, "ok", f"installed in {installer.record.folder}"))
    for peer in installer.peers():
        detail = f"{peer.name} is also set up, in {peer.path}"
        found.append(Check(host, "note", detail, f"`foreword install {host} --replace` removes it"))
    return found


def _blockers(request: Request, installer: Installer) -> list[Check]:
    """What keeps hooks that are in place from working, and only the user can change."""
    host, setup = installer.host, installer.setup
    found = setup.blockers()
    for file in setup.files:
        if not file.takes_bom and (config_files.read(file.path) or b"").startswith(codecs.BOM_UTF8):
            detail = f"{setup.title} cannot read {file.path}, which starts with a byte order mark"
            found.append(Check(host, "fault", detail, "save it as UTF-8 without one"))
    own = [each for each in manifest.load(request.runtime.home).installs if each.host == host]
    is_in_project = manifest.Install(host, str(request.workspace.root), is_project=True) in own
    if is_in_project and not setup.merges_hooks and not all(each.is_project for each in own):
        detail = "Each hook runs twice here, once for you and once for this project"
        found.append(Check(host, "fault", detail, "run `foreword uninstall --project`"))
    return found


def _carry_over(found: list[Peer], target: Target) -> Change | None:
    """What the user has already set for Foreword wins."""
    file = SettingsFile(target.data_folder / "config.json", Syntax.JSON)
    theirs = [peers.carried_over(peer.name, peer.host_settings, target) for peer in found]
    if not any(theirs):
        return None
    content, old = file.read()
    # Until there is a file of ours, that of semble-hooks is the one in force.
    new = copy.deepcopy(old) if content is not None else peers.semble_settings(target)
    for values in theirs:
        _fill(new, values)
    if new == old:
        return None
    return Change(file.path, content, config_files.updated(file.path, content, file.syntax, new))


def _fill(settings: Json, defaults: Json) -> None:
    for key, value in defaults.items():
        if isinstance(settings.setdefault(key, value), dict) and isinstance(value, dict):
            _fill(settings[key], value)


def _about_peer(peer: Peer, replace: bool, dry_run: bool) -> str:
    if replace:
        return f"{'Would take' if dry_run else 'Took'} {peer.name} out: {peer.path}"
    return f"Found {peer.name} in {peer.path}. It does the same work; --replace takes it out."


def _after_removal(installer: Installer) -> list[str]:
    note, has_hooks = installer.setup.after_removal, installer.setup.files[0].path.exists()
    return [f"  {note}"] if note and has_hooks else []


def _described(request: Request, changes: list[Change], with_lines: bool) -> Iterator[str]:
    for change in changes:
        action = "create" if change.old is None else "remove" if change.new is None else "change"
        yield f"  {action}{'' if with_lines else 'd'} {change.path}"
        if with_lines and change.old is not None and change.new is not None:
            old, new = (side.decode(errors="replace") for side in (change.old, change.new))
            difference = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
            yield from (f"    {request.redact(line)}" for line in difference if line[0] != "@")
