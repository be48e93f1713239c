"""Going from one set of applied branches to another, on the same HEAD: one job of the writer."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from dibs.agents.identity import Actor
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.branches import checkouts
from dibs.errors import DibsError, StoreUnavailable
from dibs.git import operations
from dibs.git.repo import Repo
from dibs.inbox import alerts
from dibs.ownlines import owners, selection
from dibs.ownlines.branch import working_files
from dibs.ownlines.branch.working_files import FileChanges
from dibs.ownlines.derived import applied_lockfiles
from dibs.ownlines.refusals import Refused
from dibs.text import clip, listing, printable, shell_word
from dibs.textdiff import line_ends
from dibs.textdiff.three_way import Clash
from dibs.worklog import writer
from dibs.worklog.storage.revisions import shown
from dibs.worklog.writer import Job, Stale
from dibs.workspace import Workspace

Result = TypeVar("Result")

_ATTEMPTS = 5
_SHOWN = 10


def retried(attempt: Callable[[], Result]) -> Result:
    for _ in range(_ATTEMPTS):
        with suppress(Stale):
            return attempt()
    raise DibsError("the checkout kept changing meanwhile, and nothing was done; try again")


def with_all_of(repo: Repo, applied: Applied, name: str) -> Applied:
    """With a branch, and those beneath it, held up to their tips. The versions are not worked out yet."""
    for branch in applied.stack_of(name):
        if branch.tip and branch.held != branch.tip and branch.name != repo.branch():
            applied = applied.with_branches([state.holding(repo, applied, branch, branch.tip)])
    return applied


def change(
    workspace: Workspace,
    caller: Actor,
    before: Applied,
    after: Applied,
    job: Job,
    restored: Collection[str] = (),
) -> list[str]:
    """Returns the working files that changed. Raises ``Refused`` for a conflict, with nothing changed."""
    repo = workspace.repo
    moved = [each for each in after.branches if each.changes != (before.named(each.name) or Branch()).changes]
    after, clashes, notices = applied_lockfiles.recombined(repo, before, after)
    if clashes:
        raise _between_branches(after, moved, clashes)
    files = working_files.plan(workspace, caller, before, after, restored)
    if files.clashes:
        raise _with_own_lines(moved, files)
    if files.updates:
        operations.require_none_in_progress(repo, f"run `dibs {job.command}` again")
    paths = sorted(files.updates)
    concerned = checkouts.users_of(workspace, paths) if paths else {}
    entries = working_files.unstaged(repo, before, files.updates)
    writer.run(
        workspace, caller, replace(job, files=files.updates, index=entries, applied=after, head=before.head)
    )
    messages = [
        alerts.Message(
            actor,
            f"{who(caller)} ran `dibs {job.command}`, which changed {listing(theirs)}. "
            "Every uncommitted line is still there. Read those files again before you edit them.",
            can_wait=True,
        )
        for actor, theirs in concerned.items()
        if actor.key != caller.key
    ]
    tell(workspace, [*messages, *(alerts.Message(caller, each) for each in notices)])
    return paths


def tell(workspace: Workspace, messages: Sequence[alerts.Message]) -> None:
    if messages:
        with suppress(StoreUnavailable), workspace.local.transaction() as transaction:
            alerts.send_all(transaction, messages)


def who(caller: Actor) -> str:
    return "The person" if owners.is_person(caller) else caller.shown


def _between_branches(
    after: Applied, moved: Sequence[Branch], clashes: Mapping[str, Sequence[Clash]]
) -> Refused:
    names = {each.name for each in moved}
    others = {
        path: [each.name for each in after.changing(path) if each.name not in names] for path in clashes
    }
    rows = [
        row
        for path in list(clashes)[:_SHOWN]
        for row in _rows(path, listing(others[path]) or "HEAD", clashes[path])
    ]
    ways = [
        f"To make room: `dibs shelve {shell_word(name)}`. That branch keeps its work."
        for name in dict.fromkeys(name for some in others.values() for name in some)
    ]
    ways += [
        f"To resolve a conflict with HEAD: `dibs sync --rebase --branch {shell_word(each.name)}`."
        for each in moved[-1:]
        if not all(others.values())
    ]
    headline = f"Nothing was changed: {listing(sorted(names))} conflicts with what the files hold."
    details = [{"path": path, "branches": some, "actors": []} for path, some in others.items()]
    return Refused("\n".join([headline, *rows, *ways[:_SHOWN]]), {"conflicts": details})


def _with_own_lines(moved: Sequence[Branch], files: FileChanges) -> Refused:
    authors = {
        path: [shown(each) for each in selection.everything(blame).authors]
        if (blame := files.blames.get(path))
        else []
        for path in files.clashes
    }
    rows = [
        row
        for path in list(files.clashes)[:_SHOWN]
        for row in _rows(path, listing(authors[path]) or "a file that is in the way", files.clashes[path])
    ]
    headline = (
        f"Nothing was changed: uncommitted lines overlap those of {listing(each.name for each in moved)}."
    )
    way_on = (
        "Their author can commit them first, or take them out with `dibs undo --mine PATH` and write them again "
        "afterwards. Ask another with `dibs note --to NAME MESSAGE`."
    )
    details = [{"path": path, "branches": [], "actors": some} for path, some in authors.items()]
    return Refused("\n".join([headline, *rows, way_on]), {"conflicts": details})


def _rows(path: str, whose: str, clashes: Sequence[Clash]) -> list[str]:
    """The first place in the file, with both sides."""
    clash, rows = clashes[0], [f"  {printable(path)}: {whose}"]
    for title, lines in (("in the file", clash.ours), ("in its place", clash.theirs)) if clash.line else ():
        quoted = [f"      | {clip(line_ends.stripped(line).expandtabs(4), 200)}" for line in lines[:_SHOWN]]
        rows += [f"    {title}:", *(quoted or ["      (nothing)"])]
    return rows
