"""Doctor's examination of one host's hooks, or of the commit hook."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dibs import health
from dibs.errors import DibsError
from dibs.git.repo import discover
from dibs.health import Fault
from dibs.install import JsonHooks, Setup, SetupPart, Site, user_state, worktrees
from dibs.install.commit import COMMIT_HOOK
from dibs.install.doctor import probe, routes
from dibs.install.doctor.routes import Route
from dibs.install.installer import Installer
from dibs.install.invocation import USER_FLAG, hook_argv, is_our_server, mcp_argv
from dibs.install.parts import TextPart
from dibs.install.plan import InstallPlan
from dibs.system import commands
from dibs.text import listing


@dataclass(frozen=True)
class Finding:
    subject: str
    problem: str
    fix: str

    @classmethod
    def from_error(cls, subject: str, message: str) -> "Finding":
        """Split one of our error messages, which read "cause; fix", into a finding."""
        problem, _, fix = message.partition("; ")
        return cls(subject, problem, fix or "correct that, and run `dibs doctor` again")


@dataclass
class HookReport:
    """What doctor has found out about one host's hooks, or the commit hook. None means unknown."""

    name: str
    last_fired: float | None
    faults: list[Fault]
    in_use: bool = False
    installed: bool = False  # in the repository, or for the user
    in_repository: bool = False
    for_user: bool = False
    runnable: bool | None = None
    route: Route | None = None
    better_route: Route | None = None  # the one that `dibs init` would install
    needs_trust: bool = False
    trusted: bool | None = None
    uncovered: list[str] = field(default_factory=list)  # worktrees in which the host finds no hooks
    findings: list[Finding] = field(default_factory=list)
    unconfirmed: Finding | None = None  # nothing is known to be wrong, but nothing shows that it works

    @property
    def protected(self) -> bool:
        return self.installed and not (self.findings or self.faults or self.unconfirmed)

    def found(self, problem: str, fix: str) -> None:
        self.findings.append(Finding(self.name, problem, fix))


def examine(installer: Installer, site: Site, faults: list[Fault]) -> HookReport:
    name = installer.name
    hook = HookReport(
        name, health.last_fired(site.state, name), [fault for fault in faults if fault.host == name]
    )
    try:
        if installer is COMMIT_HOOK:
            _examine_commit_hook(hook, site)
        else:
            _examine_host(hook, installer, site)
    except (DibsError, OSError) as error:
        hook.findings.append(Finding.from_error(name, str(error)))
    return hook


def _examine_commit_hook(hook: HookReport, site: Site) -> None:
    """Git asks for no trust, and its own configuration shows that it will run the hook.

    A user-level install cannot include this hook, so beside one it is an extra.
    """
    hook.installed = hook.in_repository = not site.for_user and COMMIT_HOOK.is_installed(site)
    hook.in_use = hook.installed or not user_state.markers()
    if hook.installed:
        _examine_lines(hook, COMMIT_HOOK, site)
        _examine_settings(hook, COMMIT_HOOK.declare(site), site)
    elif hook.in_use:
        hook.found("the hook is not installed", _reinstall(hook, site))


def _examine_host(hook: HookReport, installer: Installer, site: Site) -> None:
    users = Site.of_user()
    hook.in_use = installer.is_in_use(site) or installer.was_installed(users)
    hook.for_user = _has_user_hooks(installer, users)
    hook.in_repository = not site.for_user and installer.is_installed(site)
    hook.installed = hook.for_user or hook.in_repository
    if hook.in_repository:
        _examine_lines(hook, installer, site)
    if hook.for_user:
        _examine_lines(hook, installer, users)
    if hook.installed:
        setup = installer.declare(users if hook.for_user else site)  # the user's hooks need less trust
        _examine_settings(hook, setup, site)
        if not hook.findings and not site.for_user:
            hook.unconfirmed = _missing_evidence(hook, setup, site)
    elif hook.in_use:
        hook.found("the hook is not installed", _reinstall(hook, users if user_state.markers() else site))


def _has_user_hooks(installer: Installer, users: Site) -> bool:
    """Whether the host has user-level hooks.

    Those that came with the user's dotfiles have no record on this machine.
    """
    if installer.was_installed(users):
        return installer.is_installed(users)
    parts = installer.every_part(users, mcp=False)
    return any(USER_FLAG in argv for part in parts for argv in part.commands(InstallPlan(users)))


def _examine_lines(hook: HookReport, installer: Installer, site: Site) -> None:
    failures = list(_try_commands(installer, installer.declare(site), site))
    hook.runnable = not any(failures) if failures else None
    hook.route = routes.installed(installer, site)
    with suppress(DibsError):  # what keeps it from being installed again is reported below
        hook.better_route = routes.better(installer, site)
    if installer is not COMMIT_HOOK and not hook.for_user:
        checkouts = (site.repo, *site.repo.other_checkouts())
        hook.uncovered = [each.root for each in checkouts if not worktrees.has_hooks(installer, site, each)]
    reinstall = _reinstall(hook, site)
    upgrade = reinstall if site.for_user else "run `dibs init`"
    if failure := next(filter(None, failures), ""):
        fix = "install dibs on the PATH that your agents use" if failure.startswith("dibs ") else reinstall
        hook.found(f"it cannot run: {failure}", fix)
    elif _calls_mcp_tool(installer, site):
        hook.found("some of its hooks are MCP calls from an earlier dibs, which do not protect", upgrade)
    elif hook.better_route:
        hook.found(f"its hooks start Python, and the faster {hook.better_route} route is there", upgrade)
    elif hook.uncovered:
        hook.found(
            f"it has no hooks in the worktree {listing(hook.uncovered)}", worktrees.step_for(installer, site)
        )
    elif not installer.is_current(_where_needed(hook, site)):
        hook.found(
            "the set-up is incomplete, out of date, was edited, or comes from another copy of dibs", reinstall
        )


def _where_needed(hook: HookReport, site: Site) -> Site:
    """The site narrowed to the worktrees that need hooks. With a user-level install, a new worktree needs none."""
    if site.for_user or not hook.for_user:
        return site
    return replace(site, checkout=discover(site.main), only=(site.main,))


def _reinstall(hook: HookReport, site: Site) -> str:
    return f"run `dibs hook install {hook.name}{' --user' if site.for_user else ''}`"


def _calls_mcp_tool(installer: Installer, site: Site) -> bool:
    parts = (part.unwrapped for part in installer.every_part(site, mcp=False))
    return any(isinstance(part, JsonHooks) and part.calls_mcp_tool(InstallPlan(site)) for part in parts)


def _examine_settings(hook: HookReport, setup: Setup, site: Site) -> None:
    checkouts = [] if site.for_user else site.repo.other_checkouts()
    roots = [site.worktree, *(each.root for each in checkouts)]
    for fix in dict.fromkeys(filter(None, map(setup.switched_off, roots))):
        hook.found("the host's own settings turn the hook off", fix)
    if not setup.trusts:
        return
    hook.needs_trust, hook.trusted = True, setup.trusts(site.worktree)
    others = roots[1:] if setup.trust_per_worktree else []
    if hook.trusted is False:
        hook.found("it has not been told to trust the hook, so it skips it", " ".join(setup.steps))
    elif untrusted := [root for root in others if setup.trusts(root) is False]:
        problem = (
            f"it has not been told to trust the worktree {listing(untrusted)}, so it skips the hook there"
        )
        hook.found(problem, f"start {hook.name} there, and trust the folder")


def _missing_evidence(hook: HookReport, setup: Setup, site: Site) -> Finding | None:
    """What has yet to show that the host runs the hook, if anything. A changed hook may need approving again."""
    step = " ".join([*setup.steps, "Then let it run one command, and run `dibs doctor` again."])
    if (health.last_missed_session(site.state, hook.name) or 0.0) > (hook.last_fired or 0.0):
        return Finding(hook.name, "its latest session used dibs, but ran without the hook", step)
    if hook.needs_trust and hook.trusted is None:
        paths = [part.file.path for part in setup.parts if isinstance(part, TextPart)]
        written = max((os.path.getmtime(path) for path in paths if _is_in(path, site)), default=0.0)
        if (hook.last_fired or 0.0) <= written:
            problem = "its trust in the hook cannot be read, and the hook has not fired since it was written"
            return Finding(hook.name, problem, step)
    return None if hook.last_fired else Finding(hook.name, "the hook has never fired", step)


def _is_in(path: str, site: Site) -> bool:
    return path.startswith(os.path.join(site.main, "")) and os.path.exists(path)


def _try_commands(installer: Installer, setup: Setup, site: Site) -> Iterator[str]:
    """For each command that is installed, why it fails; empty if it works."""
    plan, parts = InstallPlan(site), [part.unwrapped for part in installer.every_part(site)]
    lines = {line: None for part in parts for line in _lines_to_try(part, plan)}
    yield from (probe.failure_of_line(line, appended=setup.payload_appended) for line in lines)
    # A host starts its servers outside its sandbox, and in there one could not even start.
    sandboxed = not os.access(site.state if site.for_user else site.repo.common_dir, os.W_OK)
    argvs = (
        argv
        for part in parts
        if not _lines_to_try(part, plan)
        for argv in _to_try(part, plan, installer.name)
    )
    for argv in dict.fromkeys(map(tuple, argvs)):
        if not (sandboxed and is_our_server(argv)):
            yield probe.failure_of(argv, site.worktree, echoes=installer is not COMMIT_HOOK)


def _could_be_committed(part: SetupPart) -> bool:
    """Whether the part's file may come from a commit. Anyone may have written it, so it never chooses what we run."""
    return isinstance(part, TextPart) and part.file.portable


def _lines_to_try(part: SetupPart, plan: InstallPlan) -> list[str]:
    return [line for line in part.lines(plan) if not _could_be_committed(part) or _only_runs_our_hook(line)]


def _only_runs_our_hook(line: str) -> bool:
    return bool(re.fullmatch(r"dibs hook( [\w-]+)+( --pid=\$PPID)?", " ".join(commands.split(line))))


def _to_try(part: SetupPart, plan: InstallPlan, name: str) -> list[list[str]]:
    argvs = part.commands(plan)
    if _could_be_committed(part):
        hook, server = hook_argv(name, portable=True), mcp_argv(portable=True)
        return [server if is_our_server(argv) else hook for argv in argvs if argv[0] == "dibs"]
    return argvs
