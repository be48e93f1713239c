"""Plans and check-ups, as lines for a terminal and as JSON."""

import difflib
import os
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

from dibs.install.doctor.hook_check import HookReport
from dibs.install.doctor.report import Report
from dibs.install.doctor.routes import Route
from dibs.install.plan import FileState, InstallPlan, PlannedChange
from dibs.system import paths
from dibs.system.console import styled
from dibs.system.files import Json
from dibs.text import count, printable
from dibs.times import format_duration, format_time

_MANY_FILES = 5
_COMMIT_HOOK_IS_EXTRA = (
    "not installed; `dibs hook install pre-commit` also checks commits by people and scripts"
)
_ROUTES = {
    Route.SOCKET: "by the server's socket",
    Route.CLIENT: "by the C client",
    Route.PYTHON: "by the Python client",
}


def plan_lines(plan: InstallPlan, *, dry_run: bool) -> Iterator[str]:
    """What was done, or with ``dry_run`` what would be, line for line."""
    yield from (f"{'run' if dry_run else 'ran'} {action.command}" for action in plan.actions)
    for (verb, folder), group in groupby(plan.changes, lambda c: (_verb(c), os.path.dirname(c.path))):
        changes = list(group)
        if len(changes) >= _MANY_FILES and not dry_run:
            yield f"{verb}d {len(changes)} files in {_shown(folder, plan)}"
            continue
        for change in changes:
            yield f"{verb if dry_run else verb + 'd'} {_shown(change.path, plan)}"
            if dry_run:
                difference = list(difflib.unified_diff(_lines(change.before), _lines(change.after), n=0))[2:]
                yield from (f"  {line}" for line in difference if not line.startswith("@@"))
    yield from plan.notes


def report_lines(report: Report) -> Iterator[str]:
    unused = [hook for hook in report.hooks[:-1] if not (hook.in_use or hook.installed or hook.findings)]
    yield from (f"{hook.name:12}{_hook_summary(hook)}" for hook in report.hooks if hook not in unused)
    if unused:
        yield f"{'not in use':12}{', '.join(hook.name for hook in unused)}"
    yield f"{'servers':12}{_servers_summary(report)}"
    yield ""
    if report.findings:
        yield f"{styled('Not fully protected', 'red')}: {count(len(report.findings), 'finding')}."
    elif report.unconfirmed:
        yield f"{styled('Not confirmed yet', 'yellow')}: nothing is wrong, but there is no evidence for all of it."
    else:
        yield f"{styled('Protected.', 'green')} Every host's hook has fired, and all else is in order."
    for label, listed in (("Fix", report.findings), ("To confirm", report.unconfirmed)):
        for finding in listed:
            yield f"- {printable(finding.subject)}: {printable(finding.problem)}"
            yield f"  {label}: {printable(finding.fix)}"


def _hook_summary(hook: HookReport) -> str:
    if not hook.installed:
        return "not installed" if hook.in_use or hook.findings else _COMMIT_HOOK_IS_EXTRA
    facts = ["installed"]
    if hook.for_user:
        facts = ["installed here and for the user" if hook.in_repository else "installed for the user"]
    if hook.runnable is not None:
        facts.append("runs" if hook.runnable else "cannot run")
    if hook.route:
        facts.append(_ROUTES[hook.route])
    if hook.needs_trust:
        facts.append({True: "trusted", False: "not trusted", None: "its trust cannot be read"}[hook.trusted])
    fired = hook.last_fired
    facts.append(f"last fired {format_duration(time.time() - fired)} ago" if fired else "has not fired yet")
    if hook.faults:
        facts.append(count(len(hook.faults), "recent error"))
    return ", ".join(facts)


def _servers_summary(report: Report) -> str:
    if report.servers:
        return f"{report.servers} answering hooks"
    return "none answers here, so each hook starts a process"


def report_json(report: Report) -> Json:
    *hosts, commit_hook = map(_hook_json, report.hooks)
    return {
        "protected": report.protected,
        "hosts": hosts,
        "commit_hook": commit_hook,
        "servers": report.servers,
        "findings": [asdict(finding) for finding in report.findings],
        "unconfirmed": [asdict(finding) for finding in report.unconfirmed],
    }


def _hook_json(hook: HookReport) -> Json:
    return {
        "name": hook.name,
        "protected": hook.protected,
        "in_use": hook.in_use,
        "installed": hook.installed,
        "user_level": hook.for_user,
        "runnable": hook.runnable,
        "route": hook.route,
        "better_route": hook.better_route,
        "trusted": hook.trusted,
        "uncovered_worktrees": hook.uncovered,
        "last_fired": format_time(hook.last_fired) if hook.last_fired else None,
        "errors": [{"at": format_time(fault.at), "error": fault.error} for fault in hook.faults],
    }


def _verb(change: PlannedChange) -> str:
    return "create" if change.before is None else "remove" if change.after is None else "change"


def _shown(path: str, plan: InstallPlan) -> str:
    return path if plan.site.for_user else paths.relative(path, plan.site.worktree) or path


def _lines(content: FileState | None) -> list[str]:
    text = content.data.decode(errors="replace") if content else ""
    return [
        printable(line) for line in (f"a link to {text}" if content and content.link else text).splitlines()
    ]
