"""``dibs init``, ``hook``, ``uninstall`` and ``doctor``: turning protection on and off, and checking it."""

import os
import sys
from collections.abc import Sequence

from dibs.cli.command import FAILED, JSON, OK, Call, Command, Flag, Group, open_workspace, print_json, warn
from dibs.errors import DibsError
from dibs.hosts import installers
from dibs.install import Site, display, purge, user_state
from dibs.install.agents_md import AGENTS_MD, FOLDER
from dibs.install.commit import COMMIT_HOOK
from dibs.install.doctor.report import examine
from dibs.install.installer import Installer
from dibs.system.console import styled
from dibs.team import membership
from dibs.text import listing, printable


def init(call: Call) -> int:
    options = call.options
    site = _site(call, shared=options.shared, mcp=not options.no_mcp)
    if site.for_user:
        return _init_for_user(call, site)
    hosts = installers.hosts_in_use(site) if options.all else []
    if options.claude_hook and all(host.name != "claude" for host in hosts):
        hosts.insert(0, installers.hook("claude"))
    extras = [(AGENTS_MD, options.agents_md), (COMMIT_HOOK, options.pre_commit)]
    chosen = [*hosts, *(installer for installer, wanted in extras if wanted or options.all)]
    code = _carry_out(call, [FOLDER, *chosen], site)
    names = {installer.name for installer in chosen}
    present = [
        each for each in installers.every_hook() if each.name not in names and _is_installed(each, site)
    ]
    for installer in present:
        code = _upgrade(call, installer, site) or code
    if not chosen and not present and not any(map(user_state.has_hooks, installers.HOOKS)):
        print("Claims are only advice until a hook enforces them. `dibs init --all` installs the hooks.")
    elif options.all and not hosts:
        print("No agent host was found here. Name yours: `dibs hook install HOST`.")
    return code


def _init_for_user(call: Call, site: Site) -> int:
    options = call.options
    if options.agents_md or options.pre_commit:
        raise DibsError(
            "AGENTS.md and the commit hook belong to one repository; run that there, without --user"
        )
    chosen = [installers.hook("claude")] if options.claude_hook else installers.hosts_in_use(site)
    if not chosen:
        print("No agent host was found. Name yours: `dibs hook install HOST --user`.")
        return OK
    code = _carry_out(call, chosen, site)
    if code == OK and not options.dry_run:
        print("That covers every repository. To leave one out, run `dibs config mode off --local` there.")
    return code


def install_hook(call: Call) -> int:
    installer = _named_hook(call)
    if call.options.shared and installer is COMMIT_HOOK:
        raise DibsError("git does not share hooks; leave out --shared, and have each clone run this command")
    return _carry_out(call, [installer], _site(call, shared=call.options.shared, mcp=not call.options.no_mcp))


def uninstall_hook(call: Call) -> int:
    return _remove(call, [_named_hook(call)], _site(call))


def _named_hook(call: Call) -> Installer:
    installer = installers.hook(call.operands[0])
    if call.options.user and installer is COMMIT_HOOK:
        raise DibsError("a user-level git hook would displace each repository's own; leave out --user")
    return installer


def _remove(call: Call, chosen: Sequence[Installer], site: Site) -> int:
    code = _carry_out(call, chosen, site, remove=True)
    if not site.for_user and (staying := [each.name for each in chosen if user_state.has_hooks(each.name)]):
        print(
            f"The user-level hooks of {listing(staying)} still run here. "
            "Add --user to remove them, or run `dibs config mode off --local`."
        )
    return code


def explain_hook(call: Call) -> int:
    """A real hook call never gets as far as the parser."""
    name = installers.hook(call.operands[0]).name
    raise DibsError(f"the name comes first, as in `dibs hook {name}`")


def uninstall(call: Call) -> int:
    site, dry_run = _site(call), call.options.dry_run
    if site.for_user and call.options.purge:
        raise DibsError("what dibs has stored is in each repository; run `dibs uninstall --purge` there")
    code = _remove(call, (installers.every_host() if site.for_user else installers.everything())[::-1], site)
    if not call.options.purge or code != OK:
        return code
    if not dry_run and not os.environ.get("DIBS_STORE") and call.workspace.team_url:
        membership.leave(call.workspace, call.viewer)  # or its claims there would stand until they expire
        print("team: left")
    for left in [] if dry_run else purge.purge_copies(site.repo):
        warn(left)
    if purge.purge(site, dry_run=dry_run):
        print(f"state: {'would be removed' if dry_run else 'removed'}\n  {printable(site.state)}")
    return code


def check_up(call: Call) -> int:
    try:
        workspace = open_workspace()
    except DibsError:
        if not user_state.markers():
            raise
        workspace = None
    report = examine(workspace, installers.every_hook())
    if call.options.json:
        print_json(display.report_json(report))
    else:
        print("\n".join(display.report_lines(report)))
    return FAILED if report.findings else OK


def _is_installed(installer: Installer, site: Site) -> bool:
    try:
        return installer.is_installed(site)
    except (DibsError, OSError):  # a broken file of a host that was not asked for is left to `dibs doctor`
        return False


def _upgrade(call: Call, installer: Installer, site: Site) -> int:
    """Bring the lines of an earlier install up to date, with the options that it used."""
    return OK if installer.is_current(site) else _carry_out(call, [installer], installer.as_installed(site))


def _site(call: Call, *, shared: bool = False, mcp: bool = True) -> Site:
    if call.options.user:
        return Site.of_user(shared=shared, mcp=mcp)
    workspace = open_workspace()
    return Site(workspace.repo, workspace.state, shared, mcp)


def _carry_out(call: Call, chosen: Sequence[Installer], site: Site, *, remove: bool = False) -> int:
    """Each installer succeeds or fails whole, so that one tool's broken file does not hold up the others."""
    dry_run, code, said = call.options.dry_run, OK, False
    done, unchanged = ("removed", "unchanged") if remove else ("installed", "up to date")
    for installer in chosen:
        name = installer.name
        try:
            plan = (installer.uninstall if remove else installer.install)(site, dry_run=dry_run)
        except (DibsError, OSError) as error:
            print(f"dibs: {name}: {printable(str(error))}", file=sys.stderr)
            code = FAILED
            continue
        if not (remove and plan.empty and not plan.notes):
            state = unchanged if plan.empty else f"would be {done}" if dry_run else styled(done, "green")
            print(f"{name}: {state}")
            for line in display.plan_lines(plan, dry_run=dry_run):
                print(f"  {printable(line)}")
            said = True
    if not said and code == OK:
        print("Nothing to remove: it is not installed.")
    return code


_DRY_RUN = Flag("--dry-run", "show what would change, and change nothing")
_USER = Flag("--user", "in each host's user-level settings, which cover every repository")
_STYLES = (
    Flag("--shared", "write portable commands, to commit for the whole team"),
    Flag("--no-mcp", "register no MCP server; each hook then starts a process"),
)
_HOSTS = f"HOST is one of: {', '.join(installers.HOOKS)}."

COMMANDS = [
    Command(
        "init",
        "Create .dibs/, upgrade installed hooks and, if asked, turn protection on.",
        "dibs init --all",
        init,
        flags=(
            Flag("--all", "set up every agent host in use, the commit hook and AGENTS.md"),
            Flag("--agents-md", "add a section to AGENTS.md that teaches agents to use dibs"),
            Flag("--claude-hook", "install the Claude Code hook"),
            Flag("--pre-commit", "install the commit hook"),
            _USER,
            *_STYLES,
            _DRY_RUN,
        ),
        group=Group.SETUP,
    ),
    Command(
        "uninstall",
        "Remove every hook, MCP entry and the AGENTS.md section.",
        "dibs uninstall --purge",
        uninstall,
        flags=(Flag("--purge", "also delete claims, notes, the journal and saved versions"), _USER, _DRY_RUN),
        group=Group.SETUP,
    ),
    Command(
        "hook install",
        f"Install one agent host's hooks, or the commit hook.\n{_HOSTS}",
        "dibs hook install claude",
        install_hook,
        "HOST",
        (
            _USER,
            *_STYLES,
            _DRY_RUN,
        ),
        group=Group.SETUP,
    ),
    Command(
        "hook uninstall",
        f"Remove one agent host's hooks, or the commit hook.\n{_HOSTS}",
        "dibs hook uninstall pre-commit",
        uninstall_hook,
        "HOST",
        (_USER, _DRY_RUN),
        group=Group.SETUP,
    ),
    Command(
        "hook",
        "Answer a host's hook call, given on stdin. Hosts run this; people need not.\n"
        f"{_HOSTS}\nSee also `dibs hook install` and `dibs hook uninstall`.",
        "dibs hook claude < payload.json",
        explain_hook,
        "HOST",
        group=Group.SETUP,
    ),
    Command(
        "doctor",
        "Say whether you are protected now, and what to fix.",
        "dibs doctor",
        check_up,
        flags=(JSON,),
        group=Group.SETUP,
    ),
]
