"""Installing into the hosts and uninstalling, with the report that the user sees."""

import difflib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from foreword import hosts
from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.hosts import headless
from foreword.hosts.common.fields import Json
from foreword.install import config_files, manifest, peers, probe
from foreword.install.config_files import Syntax
from foreword.install.entries import merge
from foreword.install.installer import Change, Installer, Peer
from foreword.install.spec import SettingsFile, Target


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
    installers = installers_for(request, names, project)
    if not names:
        installers = [each for each in installers if each.is_host_present()]
    report = Report()
    for installer in installers:
        title = installer.setup.title
        if not installer.setup.files:
            skipped = f"{title} has no settings for one project; install it without --project"
            (report.errors if installer.host in names else report.lines).append(skipped)
            continue
        with report.attempt():
            report.lines += _install_one(request, installer, dry_run=dry_run, replace=replace)
            report.hosts.append(installer.host)
            if not dry_run:
                probe.compile_package(installer)
    return report


def _install_one(
    request: Request, installer: Installer, *, dry_run: bool, replace: bool
) -> Iterator[str]:
    found, changes = list(installer.peers()), installer.plan_install(replace)
    carried = _carry_over(found, installer.target) if replace else None
    if not dry_run:
        installer.install(changes, replace)
        if carried and carried.new:
            config_files.write(carried.path, carried.new)
    done = "would install" if dry_run else "installed"
    yield f"{installer.setup.title}: {done if changes else 'already installed'}"
    yield from _described(request, [*changes, *filter(None, [carried])], dry_run)
    yield from (f"  {_about_peer(peer, replace, dry_run)}" for peer in found)
    if replace and found:
        yield from _after_removal(installer)
    if not dry_run:
        yield from (f"  {step}" for step in installer.setup.steps)
        yield from (f"  {check.detail}: {check.cure}." for check in installer.blockers())


def uninstall(request: Request, names: Sequence[str], *, project: bool, dry_run: bool) -> Report:
    report = Report()
    installers = installers_for(request, names, project)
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
        for other in manifest.load(request.home).installs
        if other not in removed
    ]
    return report


def past_transcripts(request: Request, names: Sequence[str]) -> int:
    return sum(len(hosts.get(name).transcripts(request.env)) for name in names)


def may_learn_in_background(request: Request, names: Sequence[str]) -> bool:
    """Whether that is still off, and one of these hosts could do it."""
    programs = [cli.program for name, cli in headless.CLIS.items() if name in names]
    is_possible = any(shutil.which(name, path=request.env.get("PATH", "")) for name in programs)
    return is_possible and request.settings.capture and request.settings.llm.provider == "none"


def learn_in_background(request: Request) -> Path:
    """Turn it on. Gives the settings' file."""
    path, content, settings = _own_settings(Target(request.env, request.home, request.folder))
    # A model that was named for some API would be unknown to the host.
    llm = {key: value for key, value in (settings.get("llm") or {}).items() if key != "model"}
    new = settings | {"llm": llm | {"provider": "host"}}
    config_files.write(path, config_files.updated(path, content, Syntax.JSON, new))
    return path


def installers_for(request: Request, names: Sequence[str], project: bool) -> list[Installer]:
    root = request.workspace.root
    if project and root.resolve() == request.user_home.resolve():
        raise ForewordError("your home folder is not a project; leave out --project")
    named = [hosts.get(name).name for name in dict.fromkeys(names) if name != "all"]
    target = Target(request.env, request.home, root, project)
    return [
        Installer(name, target)
        for name in (hosts.NAMES if "all" in names else named or hosts.NAMES)
    ]


def _own_settings(target: Target) -> tuple[Path, bytes | None, Json]:
    """Our settings file, its content, and what is in force: until it exists, semble-hooks' file."""
    file = SettingsFile(target.data_folder / "config.json", Syntax.JSON)
    content, settings = file.read()
    return file.path, content, peers.semble_settings(target) if content is None else settings


def _carry_over(found: list[Peer], target: Target) -> Change | None:
    """What the user has already set for Foreword wins."""
    theirs = [peers.carried_over(peer.name, peer.host_settings, target) for peer in found]
    if not any(theirs):
        return None
    path, content, own = _own_settings(target)
    new: Json = {}
    for values in [*reversed(theirs), own]:
        merge(new, values)
    if content is not None and new == own:
        return None
    return Change(path, content, config_files.updated(path, content, Syntax.JSON, new))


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
