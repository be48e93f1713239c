"""What both sides are told when a commit, a worktree or a merge has been lost, and how to get it back."""

import shlex
from collections.abc import Mapping, Sequence

from dibs.agents.identity import Actor
from dibs.branches import refs
from dibs.branches.checkouts import Operation
from dibs.branches.commits import GitCommit, short
from dibs.branches.dropped_commits import Drop
from dibs.branches.makers import MadeCommit
from dibs.branches.refs import Checkout
from dibs.branches.reverted_lines import TakenBack
from dibs.text import clip, listing, shell_word
from dibs.worklog.loss_notices import Culprit, Loss

_PATHS_SPELLED = 20


def _loss(
    event: str,
    by: Sequence[Actor],
    owners: Sequence[Actor],
    deed: str,
    way_back: str,
    details: Mapping[str, object],
) -> Loss:
    whose = f", which is the work of {listing(each.shown for each in owners)}" if owners else ""
    to_owners = dict.fromkeys(owners, f"{deed}, which is your work. {way_back}")
    to_culprits = {each: f"{deed}{whose}. {way_back}" for each in by if each not in owners}
    return Loss(event, details, Culprit(tuple(by)), to_owners, to_culprits)


def of_drops(by: Sequence[Actor], drops: Sequence[Drop], *, still_there: bool) -> Loss:
    """The loss of some commits from one ref. The ``drops`` are oldest first."""
    lost, name = [drop.commit for drop in drops], refs.short_name(drops[0].ref)
    owners = list(dict.fromkeys(owner for drop in drops for owner in drop.owners))
    details = {"commits": [each.id for each in lost[:100]], "branch": name, "author": owners[0].name}
    way_back = _way_back(drops[-1], lost, still_there)
    return _loss("drop", by, owners, f"took {described(lost)} off {branch_shown(name)}", way_back, details)


def _way_back(last: Drop, lost: Sequence[GitCommit], still_there: bool) -> str:
    remote, branch = map(shlex.quote, refs.remote_and_branch(last.ref))
    old, newest = short(last.old_tip), short(last.commit.id)
    if refs.is_remote(last.ref) and last.new_tip:
        return f"`git merge --no-edit {remote}/{branch} {newest} && git push {remote} HEAD:{branch}` brings it back."
    if refs.is_remote(last.ref):
        return f"`git push {remote} {old}:refs/heads/{branch}` brings it back."
    if still_there:
        return f"Its changes are still in the files, and `git branch saved-{newest} {newest}` keeps it as it was."
    if not last.new_tip:
        return f"`git branch {f'saved-{old}' if branch == refs.DETACHED else branch} {old}` brings it back."
    if any(each.parents[1:] for each in lost) or len(lost) > _PATHS_SPELLED:
        return f"`git merge --no-edit {newest}` brings it back."
    return f"`git cherry-pick {' '.join(short(each.id) for each in lost)}` brings it back."


def of_worktree(
    by: Sequence[Actor], residents: Sequence[Actor], old: Checkout, tip: str, *, has_branch: bool
) -> Loss:
    start = [old.branch] if has_branch else ["--detach" if old.is_detached else f"-B{old.branch}", short(tip)]
    command = shlex.join(["git", "worktree", "add", "-f", old.root, *start])
    way_back = f"`{command}` brings it back at {short(tip)}, and `dibs history` has what was uncommitted."
    details = {"worktree": old.root, "commit": tip, "author": residents[0].name}
    return _loss("drop", by, residents, f"removed the worktree {clip(old.root, 300)}", way_back, details)


def of_abort(by: Sequence[Actor], owners: Sequence[Actor], operation: Operation, checkout: Checkout) -> Loss:
    again = (
        f"`git {operation.name} {short(operation.incoming)}` starts it again, and "
        if operation.incoming
        else ""
    )
    deed = f"aborted the {operation.name} in {clip(checkout.root, 300)}"
    details = {"operation": operation.name, "commit": operation.incoming, "author": owners[0].name}
    return _loss(
        "abort", by, owners, deed, f"{again}`dibs history` has the files that were resolved.", details
    )


def of_taken_back(by: Sequence[Actor], owners: Sequence[Actor], made: MadeCommit, found: TakenBack) -> Loss:
    if found.base:
        command = f"git cherry-pick {' '.join(short(each.id) for each in found.commits[::-1])}"
    else:  # the working files have the lines
        command = f"git add -- {spelled(list(found.paths))} && git commit -m 'Bring back committed lines'"
    deed = f"committed {made.commit.shown}, and so took back {listing(found.paths)} from {described(found.commits)}"
    way_back = f"`{command}`, in {clip(made.worktree, 300)}, brings the lines back."
    details = {
        "commit": made.commit.id,
        "commits": [each.id for each in found.commits],
        "paths": [*found.paths],
    }
    return _loss("take-back", by, owners, deed, way_back, details)


def of_commit_after_switch(made: MadeCommit, left: str) -> str:
    now_on, was_on = branch_shown(made.branch), branch_shown(left)
    went = f"Your commit {made.commit.shown} went to {now_on}, and you had been working on {was_on}."
    if left == refs.DETACHED:
        return went
    copying = (
        f"git worktree add FOLDER {shlex.quote(left)} && git -C FOLDER cherry-pick {short(made.commit.id)}"
    )
    return f"{went} If it belongs there, `{copying}` copies it with no switch."


def branch_shown(name: str) -> str:
    return "a detached HEAD" if name == refs.DETACHED else clip(name, 200)


def described(commits: Sequence[GitCommit]) -> str:
    return f"the {'commits' if len(commits) > 1 else 'commit'} {listing(each.shown for each in commits)}"


def spelled(paths: Sequence[str]) -> str:
    """Pathspecs for a command that may be run in any folder of the checkout. Many files go by their folders."""
    if len(paths) > _PATHS_SPELLED:
        paths = sorted({path.partition("/")[0] for path in paths})
    return " ".join(
        shell_word(f":/{path}" if not {*path} & {*"*?[\\:"} else f":(top,literal){path}") for path in paths
    )
