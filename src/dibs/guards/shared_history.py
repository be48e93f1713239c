"""The rules for commits and branches that agents share. Each objection is raised once.

``command`` is the text of the call, so that only the same command, repeated, counts as deliberate.
"""

import shlex
from collections.abc import Mapping, Sequence

from dibs.agents.identity import Actor
from dibs.branches import refs
from dibs.branches.checkouts import LeftBranch
from dibs.branches.commits import short
from dibs.branches.conflict_sides import DroppedSide
from dibs.branches.dropped_commits import Drop
from dibs.branches.loss_reports import branch_shown, spelled
from dibs.branches.ref_forecast import SwitchedCheckout
from dibs.branches.refs import DETACHED, Checkout
from dibs.branches.reverted_lines import TakenBack
from dibs.branches.unpublished import UnpublishedCommit
from dibs.guards.objection import Objection
from dibs.shell import ref_steps as steps
from dibs.shell.scope import known
from dibs.text import capped, clip, listing
from dibs.worklog.loss_notices import Culprit

_BY = "branch"
_SHOWN = 8
_IF_MEANT = "If you do mean this, repeat the command: they are told."


def check_switch(switch: SwitchedCheckout, workers: Mapping[Actor, str], command: str) -> Objection | None:
    """``workers`` are the other live actors of that checkout, each with the branch that it has worked on."""
    others = [actor for actor, branch in workers.items() if branch != switch.branch or branch == DETACHED]
    if not others:
        return None
    harm = (
        "Their next commit would go to your branch"
        if switch.is_new and not switch.base
        else "Their files would change, and their next commit would go elsewhere"
    )
    text = (
        f"This would move the checkout off {branch_shown(switch.checkout.branch)}, under {_names(others)}, "
        f"who has been working here. {harm}.\n{_instead_of_switching(switch)}\n{_IF_MEANT}"
    )
    topics = [f"switch {switch.checkout} {actor.key} {command}" for actor in others]
    return Objection(_BY, text, topics=topics, act=f"move the checkout off {switch.checkout.branch}")


def _instead_of_switching(switch: SwitchedCheckout) -> str:
    if switch.branch == DETACHED:
        return "Take a checkout of your own: `git worktree add --detach FOLDER`"
    branch = _word(switch.branch) if known(switch.branch) else "BRANCH"
    then = f"Then `dibs commit -m MESSAGE` goes to it, and `git push -u origin {branch}` publishes it."
    if switch.is_new:
        base = f" --base {_word(switch.base)}" if switch.base else ""
        return f"Take a branch of your own, which moves nobody else: `dibs switch -c {branch}{base}`\n{then}"
    return (
        f"To work for that branch and move nobody else: `dibs switch {branch}`\n{then}\n"
        f"Or take a checkout of your own: `git worktree add FOLDER {branch}`"
    )


def check_push(found: Sequence[UnpublishedCommit], command: str, *, has_own_branch: bool) -> Objection | None:
    if not found:
        return None
    lines = capped([f"  {each.commit.shown}, by {_names(each.owners)}" for each in found], _SHOWN)
    if not has_own_branch:
        lines.append(
            "To publish only your own commits, on a branch that leaves theirs out: "
            "`dibs switch -c NAME && git push -u origin NAME`"
        )
    heading = "This would publish commits that agents who are still at work have not pushed:"
    asking = f"To ask them to push first: `dibs note --to {_word(found[0].owners[0].label)} MESSAGE`"
    return Objection(
        _BY,
        "\n".join([heading, *lines, asking, _IF_MEANT]),
        [path for each in found for path in each.commit.paths],
        topics=[f"push {each.commit.id} {command}" for each in found[:100]],
        waits_for=found[0].owners,
        act="push others' commits",
    )


def check_commit_after_switch(left: LeftBranch | None, checkout: Checkout) -> Objection | None:
    if not left or left.branch == checkout.branch:
        return None
    branch = "NEW_BRANCH" if left.branch == DETACHED else _word(left.branch)
    who = Culprit(tuple(left.by)).to_others()
    text = (
        f"{who} switched this checkout from {branch_shown(left.branch)}, where you were working, to "
        f"{branch_shown(checkout.branch)}. This commit would go there.\n"
        f"To commit your own lines where you were, with no switch: `dibs commit --branch {branch} -m MESSAGE`\n"
        f"If the commit does belong on {branch_shown(checkout.branch)}, repeat the command."
    )
    return Objection(
        _BY,
        text,
        topics=[f"commit {checkout.head} {checkout.branch} {left.at}"],
        act=f"commit to {checkout.branch}",
    )


def check_drops(drops: Sequence[Drop], changes: Sequence[steps.RefChange], command: str) -> Objection | None:
    """``changes`` are the steps of the command, which decide the advice."""
    if not drops:
        return None
    lines = [
        f"  {each.commit.shown} on {branch_shown(refs.short_name(each.ref))}, by {_names(each.owners)}"
        for each in drops
    ]
    heading = "This would drop or absorb commits of agents that are still at work:"
    text = "\n".join([heading, *capped(lines, _SHOWN), _instead_of_dropping(drops[-1], changes), _IF_MEANT])
    paths = [path for each in drops for path in each.commit.paths]
    return Objection(
        _BY,
        text,
        paths,
        topics=[f"drop {each.commit.id} {command}" for each in drops[-100:]],
        act="drop others' commits",
    )


def _instead_of_dropping(drop: Drop, changes: Sequence[steps.RefChange]) -> str:
    name, tip = _word(refs.short_name(drop.ref)), short(drop.old_tip)
    keeping = f"To keep them on a branch first: `git branch saved-{tip} {tip}`"
    if refs.is_remote(drop.ref) and drop.new_tip:
        return f"Bring them in before you push: `git merge --no-edit {name}`, or `dibs sync {name}`"
    if not drop.new_tip:
        return f"Leave it until they are done, or land it first: `git merge --no-edit {tip}`"
    if any(isinstance(each, steps.SkipCommit) for each in changes):
        return "Resolve the conflict so that both sides stay, and then run `git rebase --continue`."
    if any(isinstance(each, steps.MakeCommit) and each.amends for each in changes):
        return "That commit is not yours to amend. Make a new one: `git commit -m MESSAGE`"
    return f"To take back a commit of your own and leave theirs: `git revert --no-edit COMMIT`\n{keeping}"


def check_worktree_removal(root: str, residents: Sequence[Actor], command: str) -> Objection | None:
    if not residents:
        return None
    text = (
        f"This would remove the worktree {clip(root, 300)}, in which {_names(residents)} is still at work.\n"
        f"Leave it until they have ended, or ask: `dibs note --to {_word(residents[0].label)} MESSAGE`\n{_IF_MEANT}"
    )
    return Objection(
        _BY,
        text,
        topics=[f"remove {root} {actor.key} {command}" for actor in residents],
        waits_for=residents,
        act="remove a worktree",
    )


def check_abort(checkout: Checkout, owners: Sequence[Actor], incoming: str, command: str) -> Objection | None:
    if not owners:
        return None
    text = (
        f"This would abort the {checkout.operation} that {_names(owners)} has started, with all that they have "
        f"resolved so far.\nLeave it to them, or ask: `dibs note --to {_word(owners[0].label)} MESSAGE`\n{_IF_MEANT}"
    )
    return Objection(
        _BY,
        text,
        topics=[f"abort {checkout} {incoming} {command}"],
        waits_for=owners,
        act=f"abort a {checkout.operation}",
    )


def check_taking_back(
    found: TakenBack, makers: Mapping[str, Sequence[Actor]], parent: str, index_file: str
) -> Objection:
    """``makers`` are by commit id, and ``index_file`` is the private index that is in use, if any."""
    lines = []
    for commit in found.commits[:_SHOWN]:
        whose = f" by {_names(makers[commit.id])}" if makers.get(commit.id) else ""
        lines.append(
            f"  {commit.shown}{whose}: {listing(path for path, lost in found.paths.items() if commit in lost)}"
        )
    heading = "This commit would take back committed lines that you never touched:"
    way_on = _instead_of_taking_back(found, short(parent), index_file)
    text = "\n".join([heading, *lines, way_on, "If you do mean to take them back, repeat the commit."])
    topics = [f"take back {path} {lost[0].id}" for path, lost in list(found.paths.items())[:100]]
    return Objection(_BY, text, list(found.paths), topics=topics)


def check_sides(dropped: Sequence[DroppedSide]) -> Objection | None:
    if not dropped:
        return None
    lines = [
        f"  {clip(each.path, 200)}: {commit.shown}{f' by {_names(made_by)}' if made_by else ''}"
        for each in dropped
        for commit, made_by in each.commits.items()
    ]
    paths = [each.path for each in dropped]
    text = "\n".join(
        [
            "Taking one side whole would also take back committed lines that had merged cleanly:",
            *lines[:_SHOWN],
            "Resolve only what lies between the conflict markers. If the markers are gone, this brings them back: "
            f"`git checkout -m -- {spelled(paths)}`",
            _IF_MEANT,
        ]
    )
    return Objection(_BY, text, paths, topics=[f"side {each.path} {each.stages}" for each in dropped[:100]])


def _instead_of_taking_back(found: TakenBack, parent: str, index_file: str) -> str:
    base = short(found.base)
    if not base:
        setting = f"GIT_INDEX_FILE={_word(index_file)} " if index_file else ""
        return (
            "The index is older than HEAD there. Bring it up to date, and stage any changes of yours to those "
            f"files again: `{setting}git restore --staged -- {spelled(list(found.paths))}`"
        )
    if found.by_reset:
        return (
            f"Your files are based on {base}, and the reset goes to a commit that has moved on since. "
            f"Use `git reset --soft {base}` in its place, commit as you meant to, and then run `git rebase {parent}`."
        )
    return f"HEAD has moved without your files. Update them: `git diff --binary {base} {parent} | git apply --3way`"


def _names(actors: Sequence[Actor]) -> str:
    return listing(actor.shown for actor in actors)


def _word(text: str) -> str:
    return shlex.quote(clip(text, 300))
