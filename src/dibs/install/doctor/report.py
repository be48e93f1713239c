"""Am I protected right now? Nothing here needs to write."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dibs import health, limits
from dibs.errors import DibsError
from dibs.health import Fault
from dibs.install import Site
from dibs.install.doctor import hook_check, probe
from dibs.install.doctor.hook_check import Finding, HookReport
from dibs.install.installer import Installer
from dibs.store.files import FileStore
from dibs.system import files, sharing
from dibs.text import count, listing, quoted
from dibs.times import format_duration, parse_time
from dibs.worklog.storage import logs
from dibs.workspace import LOGS, Workspace
from dibs.workspace.settings import local_file

_RECENT = limits.DAY
_ROOM_NEEDED = 64 * limits.KB
_NO_HOST = Finding(
    "hosts", "none was found, so only commits are checked", "name yours: `dibs hook install HOST`"
)
_NO_REPOSITORY = Finding("hosts", "hooks leave their evidence in a repository", "run `dibs doctor` in one")


@dataclass(frozen=True)
class Report:
    hooks: list[HookReport]
    findings: list[Finding]  # what is wrong
    unconfirmed: list[Finding]  # what nothing has yet shown to work
    servers: int  # how many are answering this repository's hooks

    @property
    def protected(self) -> bool:
        return not self.findings and not self.unconfirmed


def examine(workspace: Workspace | None, installers: Sequence[Installer]) -> Report:
    """``installers`` are those of every host, and last that of the commit hook.

    Outside a repository there is only the user-level install to examine.
    """
    if workspace is None:
        hooks = [hook_check.examine(installer, Site.of_user(), []) for installer in installers]
        return Report(hooks, [finding for hook in hooks for finding in hook.findings], [_NO_REPOSITORY], 0)
    site, now = Site(workspace.repo, workspace.state), time.time()
    faults = [fault for fault in health.faults(site.state) if now - fault.at < _RECENT]
    hooks = [hook_check.examine(installer, site, faults) for installer in installers]
    has_host = any(hook.in_use or hook.installed for hook in hooks[:-1])
    return Report(
        hooks,
        [
            *(finding for hook in hooks for finding in hook.findings),
            *_fault_findings(faults, site.state, now),
            *_reduction_findings(site.state, now),
            *_store_findings(workspace),
            *_settings_findings(workspace, now),
        ],
        [hook.unconfirmed for hook in hooks if hook.unconfirmed] if has_host else [_NO_HOST],
        probe.servers_answering(site.worktree),
    )


def _fault_findings(faults: list[Fault], state: str, now: float) -> Iterator[Finding]:
    for name, last in {fault.host: fault for fault in faults}.items():
        times = count(sum(fault.host == name for fault in faults), "time")
        yield Finding(
            name,
            f"the hook broke and let an action through {times} in the last day, "
            f"most recently {format_duration(now - last.at)} ago: {quoted(last.error)}",
            _forgetting(state),
        )


def _reduction_findings(state: str, now: float) -> Iterator[Finding]:
    for reduction in health.reductions(state):
        problem = f"protection was reduced {format_duration(now - reduction.at)} ago: {reduction.text}"
        yield Finding("limits", problem, _forgetting(state))


def _forgetting(state: str) -> str:
    return f"mend that, then delete {os.path.join(state, 'health')} or let the day pass"


def _store_findings(workspace: Workspace) -> Iterator[Finding]:
    if problem := sharing.shut_out(workspace.repo.root, workspace.state):
        yield Finding.from_error("users", problem)
    try:
        if workspace.team_url or os.path.lexists(workspace.state):
            with workspace.store.transaction():
                pass
        if os.path.lexists(workspace.local.folder):
            with workspace.local.transaction():
                pass
        damaged = [*FileStore(workspace.state).damaged(), *workspace.local.damaged()]
        damaged += [workspace.local.file(LOGS, key) for key in logs.damaged(workspace.local.snapshot())]
    except (DibsError, OSError) as error:
        yield Finding.from_error("store", str(error))
        return
    # On a full disk a hook cannot even leave its trace.
    if os.path.isdir(workspace.state) and shutil.disk_usage(workspace.state).free < _ROOM_NEEDED:
        yield Finding(
            "store", "its disk is full, so new changes and claims are not recorded", "free some space"
        )
    if damaged:
        problem = f"{count(len(damaged), 'record')} cannot be read, and protect nothing"
        yield Finding("store", problem, f"delete {listing(damaged)}")


def _settings_findings(workspace: Workspace, now: float) -> Iterator[Finding]:
    yield from (Finding.from_error("settings", problem) for problem in workspace.settings_problems)
    settings = workspace.settings
    if (relaxing := workspace.relaxed_by(now)) and relaxing is not workspace:
        problem = f"dibs only warns in {relaxing.repo.root}, and so in this submodule of it"
        yield Finding("settings", problem, "run `dibs doctor` there")
    if settings.mode != "enforce":
        where = " --local" if _is_set_locally(workspace, "mode") else ""
        yield Finding(
            "settings",
            f"mode is {settings.mode}, so nothing is refused",
            f"run `dibs config mode enforce{where}`",
        )
    if settings.paused_until and (left := parse_time(settings.paused_until) - now) > 0:
        problem = f"dibs is paused for another {format_duration(left)}, so nothing is refused"
        yield Finding("settings", problem, "run `dibs pause off`")


def _is_set_locally(workspace: Workspace, key: str) -> bool:
    return key in (files.read_record(local_file(workspace.state)) or {})
