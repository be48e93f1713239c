"""Pointing to ``dibs sync`` when git itself has refused a pull over uncommitted work."""

import os

from dibs.agents.calls import OpenCall
from dibs.git import operations
from dibs.git.run import try_git
from dibs.shell.command import parse
from dibs.worklog.record.tracking import TrackedCheckout
from dibs.worklog.storage import disk

_HINT = (
    "If git refused that pull over uncommitted changes, do not stash them. "
    "`dibs sync{}` brings in upstream and leaves everyone's work in place."
)


def hints(call: OpenCall, checkout: TrackedCheckout) -> list[str]:
    """Advice to run ``dibs sync``, if the command ran ``git pull`` and the branch is still behind.

    Not every host shows a failed command's output. A pull that would rebase gives up before it has even fetched.
    """
    ticket, repo = call.ticket, checkout.workspace.repo
    if not call.reach.runs_git("pull") or not checkout.status.entries or operations.in_progress(repo):
        return []
    for program in parse(ticket.command, ticket.cwd, ticket.dialect).programs:
        if program[:2] == ("git", "pull"):
            operands = [word for word in program[2:] if not word.startswith("-")]
            named = "/".join(operands) if len(operands) == 2 else ""
            fetched_at = disk.look(os.path.join(repo.git_dir, "FETCH_HEAD")).changed_at or 0
            has_fetched = fetched_at >= call.started_at - disk.CLOCK_TICK
            if not has_fetched or try_git(
                repo.root, "rev-list", "-1", f"HEAD..{named or '@{upstream}'}", "--"
            ):
                return [_HINT.format(f" {named}".rstrip())]
    return []
