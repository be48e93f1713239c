"""Am I protected right now? Nothing here needs to write."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from dibs import health, limits
from dibs.client import sockets
from dibs.errors import DibsError
from dibs.health import Fault
from dibs.install import Absent, Part, Setup, Site, probe, routes
from dibs.install.commit import COMMIT_HOOK
from dibs.install.installer import Installer
from dibs.install.invocation import hook_argv, is_our_server, mcp_argv
from dibs.install.parts import TextPart
from dibs.install.plan import Plan
from dibs.install.routes import Route
from dibs.store.files import FileStore
from dibs.system import files, sharing
from dibs.text import count, listing, quoted
from dibs.times import format_duration, parse_time
from dibs.workspace import Workspace
from dibs.workspace.settings import local_file

_RECENT = limits.DAY


@dataclass(frozen=True)
class Finding:
    subject: str
    problem: str
    fix: str


@dataclass
class Hook:
    """One host, or the commit hook. None means unknown."""

    name: str
    last_fired: float | None
    faults: list[Fault]
    in_use: bool = False
    installed: bool = False
    runnable: bool | None = None
    route: Route | None = None
    better_route: Route | None = None  # the one that `dibs init` would install
    needs_trust: bool = False
    trusted: bool | None = None
    findings: list[Finding] = field(default_factory=list)

    def found(self, problem: str, fix: str = "") -> None:
        self.findings.append(Finding(self.name, problem, fix or f"run `dibs hook install {self.name}`"))


@dataclass(frozen=True)
class Report:
    hooks: list[Hook]
    findings: list[Finding]
    servers: int  # how many are listed as answering this repository's hooks


def examine(workspace: Workspace, installers: Sequence[Installer]) -> Report:
    """``installers`` are those of every host, and last that of the commit hook."""
    site, now = Site(workspace.repo, workspace.state), time.time()
    faults = [fault for fault in health.faults(site.state) if now - fault.at < _RECENT]
    hooks = [_examine_hook(installer, site, faults) for installer in installers]
    return Report(
        hooks,
        [
            *(finding for hook in hooks for finding in hook.findings),
            *_fault_findings(faults, site.state, now),
            *_store_findings(workspace),
            *_settings_findings(workspace, now),
        ],
        len(sockets.servers_for(site.worktree)),
    )


def _examine_hook(installer: Installer, site: Site, faults: list[Fault]) -> Hook:
    name = installer.name
    hook = Hook(name, health.last_fired(site.state, name), [fault for fault in faults if fault.host == name])
    try:
        setup, plan = installer.declare(site), Plan(site)
        hook.in_use = installer is COMMIT_HOOK or installer.is_in_use(site)
        hook.installed = installer.is_installed(site)
        if hook.installed:
            _examine_installed(hook, installer, setup, plan)
        elif hook.in_use:
            hook.found("the hook is not installed")
    except (DibsError, OSError) as error:
        hook.findings.append(_from_error(name, str(error)))
    return hook


def _examine_installed(hook: Hook, installer: Installer, setup: Setup, plan: Plan) -> None:
    site = plan.site
    argvs = {
        tuple(argv): None for part in installer.every_part(site) for argv in _to_try(part, plan, hook.name)
    }
    # A host starts its servers outside its sandbox, and in there one could not even start.
    sandboxed = not os.access(site.repo.common_dir, os.W_OK)
    tried = (argv for argv in argvs if not (sandboxed and is_our_server(argv)))
    failures = [failure for argv in tried if (failure := probe.failure_of(argv, site.worktree))]
    hook.route = routes.installed(installer, site)
    with suppress(DibsError):  # what keeps it from being installed again is reported below
        hook.better_route = routes.better(installer, site)
    hook.runnable = not failures if argvs else None
    if failures:
        portable = failures[0].startswith("dibs ")
        hook.found(
            f"it cannot run: {failures[0]}",
            "install dibs on the PATH that your agents use" if portable else "",
        )
    elif hook.route == Route.MCP:
        hook.found(
            "its hooks are MCP calls, which the host skips while the server is down", "run `dibs init`"
        )
    elif hook.better_route:
        hook.found(
            f"its hooks start Python, and the faster {hook.better_route} route is there", "run `dibs init`"
        )
    elif not installer.is_current(site):
        hook.found("the set-up is incomplete, was edited, or comes from another copy of dibs")
    if fix := setup.switched_off():
        hook.found("the host's own settings turn the hook off", fix)
    hook.needs_trust = setup.trusted is not None
    hook.trusted = setup.trusted() if setup.trusted else None
    if hook.trusted is False:
        hook.found("it has not been told to trust the hook, so it skips it", " ".join(setup.steps))


def _to_try(part: Part, plan: Plan, name: str) -> list[list[str]]:
    """A file that anyone could have committed never chooses what we run."""
    if isinstance(part, Absent):
        return _to_try(part.part, plan, name)
    argvs = part.commands(plan)
    if isinstance(part, TextPart) and part.file.portable:
        hook, server = hook_argv(name, portable=True), mcp_argv(portable=True)
        return [server if is_our_server(argv) else hook for argv in argvs if argv[0] == "dibs"]
    return argvs


def _fault_findings(faults: list[Fault], state: str, now: float) -> Iterator[Finding]:
    for name, last in {fault.host: fault for fault in faults}.items():
        times = count(sum(fault.host == name for fault in faults), "time")
        yield Finding(
            name,
            f"the hook broke and let an action through {times} in the last day, "
            f"most recently {format_duration(now - last.at)} ago: {quoted(last.error)}",
            f"mend that, then delete {os.path.join(state, 'health')} or let the day pass",
        )


def _store_findings(workspace: Workspace) -> Iterator[Finding]:
    if problem := sharing.shut_out(workspace.repo.root, workspace.state):
        yield _from_error("users", problem)
    try:
        if workspace.team_url or os.path.lexists(workspace.state):
            with workspace.store.transaction():
                pass
        damaged = [*FileStore(workspace.state).damaged(), *workspace.local.damaged()]
    except (DibsError, OSError) as error:
        yield _from_error("store", str(error))
        return
    if damaged:
        problem = f"{count(len(damaged), 'record')} cannot be read, and protect nothing"
        yield Finding("store", problem, f"delete {listing(damaged)}")


def _settings_findings(workspace: Workspace, now: float) -> Iterator[Finding]:
    yield from (_from_error("settings", problem) for problem in workspace.settings_problems)
    settings = workspace.settings
    if (relaxing := workspace.relaxed_by(now)) and relaxing is not workspace:
        problem = f"dibs only warns in {relaxing.repo.root}, and so in this submodule of it"
        yield Finding("settings", problem, "run `dibs doctor` there")
    if settings.mode == "warn":
        where = " --local" if _is_set_locally(workspace, "mode") else ""
        yield Finding(
            "settings", "mode is warn, so nothing is refused", f"run `dibs config mode enforce{where}`"
        )
    if settings.paused_until and (left := parse_time(settings.paused_until) - now) > 0:
        problem = f"dibs is paused for another {format_duration(left)}, so nothing is refused"
        yield Finding("settings", problem, "run `dibs pause off`")


def _is_set_locally(workspace: Workspace, key: str) -> bool:
    return key in (files.read_record(local_file(workspace.state)) or {})


def _from_error(subject: str, message: str) -> Finding:
    """Our errors read "cause; fix"."""
    problem, _, fix = message.partition("; ")
    return Finding(subject, problem, fix or "correct that, and run `dibs doctor` again")
