"""What an agent that starts, resumes or has been compacted may not know: its branch, and lines left for it."""

from contextlib import suppress

from dibs.applied import record, state
from dibs.applied.record import Applied, Branch
from dibs.errors import DibsError
from dibs.hooks.context import Hook
from dibs.ownlines import earlier_sessions
from dibs.ownlines.work import Scope, gather
from dibs.text import shell_word
from dibs.worklog.storage import logs


def at_start(hook: Hook) -> list[str]:
    """The notices for an agent that starts. Git is run only if it has a branch or follows an earlier session."""
    workspace, view, lines = hook.workspace, hook.workspace.local.snapshot(), []
    earlier, stored = earlier_sessions.before(view, hook.actor), record.read(workspace) or Applied()
    sessions = {each.session for each in earlier}
    editors = (each for log in logs.in_checkout(view, workspace.repo).values() for each in log.actors)
    with suppress(DibsError):
        if any(map(stored.branch_of, [hook.actor, *earlier[:1]])):
            applied = state.load(workspace)
            if own := _living(hook, applied, applied.branch_of(hook.actor)):
                lines.append(
                    f"You work for the branch {own}: `dibs commit` goes to it, and `git push` must name it."
                )
            elif earlier and (former := _living(hook, applied, applied.branch_of(earlier[0]))):
                lines.append(
                    f"The session before you in this process worked for the branch {former}. You work for "
                    f"{shell_word(workspace.repo.branch())}. To carry on there: `dibs switch {former}`"
                )
        if sessions and any(each.session in sessions for each in editors):
            work = gather(workspace, hook.actor, Scope(), most_bytes=0)
            left = earlier_sessions.lines_left(work, earlier)
            lines += earlier_sessions.described(left, work.applied, hook.actor)
    return lines


def _living(hook: Hook, applied: Applied, name: str) -> str:
    """The branch's name, quoted for a shell. Empty if the branch has been deleted or is checked out."""
    exists = (applied.named(name) or Branch()).tip
    return shell_word(name) if exists and name != hook.workspace.repo.branch() else ""
