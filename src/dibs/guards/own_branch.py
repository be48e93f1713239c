"""The rules for an agent that works for a branch of its own, while git and gh go by HEAD's.

Each objection is raised once for a command, and anew when the branch has gained a commit.
"""

from collections.abc import Sequence

from dibs.applied.record import Branch
from dibs.guards.objection import Objection
from dibs.shell import ref_steps as steps
from dibs.shell.scope import known
from dibs.text import clip, shell_word


def check_commit(own: Branch, head: str, commit: steps.MakeCommit, command: str) -> Objection:
    amend = "--amend " if commit.amends else ""
    way_on = f"Commit your own lines with `dibs commit {amend}-m MESSAGE`, which needs no `git add`."
    return _objection(own, head, "commit to", way_on, command)


def check_applying(own: Branch, head: str, change: steps.ApplyCommits, command: str) -> Objection:
    """Git does it in a worktree, where HEAD means the caller's branch and a conflict is in nobody's way."""
    name = _word(own.name)
    # A patch's path would not lead to it from there.
    given = (
        ["<", "PATCH"] if change.operation == "am" else [_word(each, "COMMIT") for each in change.arguments]
    )
    way_on = (
        f"To do it on your branch, with a new FOLDER outside the checkout: `git worktree add FOLDER {name} && "
        f"git -C FOLDER {' '.join([change.operation, *given])}`. Resolve any conflict there.\n"
        f"Then bring the result into the files: `git worktree remove FOLDER && dibs switch {name}`"
    )
    return _objection(own, head, f"{change.operation.replace('am', 'apply patches')} on", way_on, command)


def check_push(
    own: Branch, head: str, push: steps.Push, remote: str, destination: str, command: str
) -> Objection:
    """``destination`` is the remote's branch if the command names one."""
    force = "--force-with-lease " if "force" in push.options or push.leased else ""
    refspec = own.name if destination in ("", own.name) else f"{own.name}:{destination}"
    way_on = f"Name your branch: `git push {force}-u {_word(remote, 'REMOTE')} {_word(refspec)}`"
    return _objection(own, head, "push", way_on, command)


def check_pull_request(own: Branch, head: str, base: str, command: str) -> Objection:
    """``base`` is the branch that the pull request should go into, if that needs saying."""
    into = f" --base {_word(base)}" if base else ""
    way_on = f"Once your branch is pushed, name it: `gh pr create --head {_word(own.name)}{into}`"
    return _objection(own, head, "open a pull request from", way_on, command)


def check_catching_up(own: Branch, head: str, act: str, flags: Sequence[str], command: str) -> Objection:
    """A pull, a merge or a rebase. ``flags`` are those with which ``dibs sync`` does it for the caller's branch."""
    sync = " ".join(["dibs sync", *(_word(each, "REF") for each in flags)])
    purpose = "To move your branch onto that" if flags else "To bring in upstream and a reviewer's commits"
    return _objection(own, head, act, f"{purpose}, with everyone's work left in place: `{sync}`", command)


def check_rewriting(own: Branch, head: str, steps_back: str, command: str) -> Objection:
    """A reset or a rebase of the last commits. ``steps_back`` is what follows HEAD in its target, such as ``~1``."""
    way_on = (
        "To change your last commit: `dibs commit --amend -m MESSAGE`. To take commits off your branch, and keep "
        f"their lines as uncommitted ones: `git branch -f {_word(own.name)} {_word(own.name + steps_back)}`"
    )
    return _objection(own, head, "rewrite", way_on, command)


def _objection(own: Branch, head: str, act: str, way_on: str, command: str) -> Objection:
    text = (
        f"You work for {_word(own.name)}, but this would {act} {_word(head)}, which is checked out.\n{way_on}\n"
        f"If you do mean {_word(head)}, repeat the command."
    )
    return Objection(
        "branch", text, topics=[f"{act} {head} {own.name} {own.tip} {command}"], act=f"{act} {head}"
    )


def _word(text: str, unknown: str = "BRANCH") -> str:
    return shell_word(clip(text, 300)) if known(text) else unknown
