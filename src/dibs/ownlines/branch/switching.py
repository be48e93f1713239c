"""``dibs switch``: the caller works for another branch. HEAD, and everyone else, stay where they are."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dibs import journal
from dibs.agents import actors
from dibs.agents.identity import Actor, is_parent
from dibs.applied import state
from dibs.applied.record import Applied, Branch
from dibs.branches import refs
from dibs.errors import DibsError
from dibs.git.ancestry import commit_of, is_ancestor
from dibs.git.config import Config
from dibs.git.repo import Repo
from dibs.git.run import git, try_git
from dibs.ownlines.branch import changing, copying, destination, starting
from dibs.ownlines.branch.copying import CopyFailed
from dibs.ownlines.refusals import Refused
from dibs.store.records import Json
from dibs.text import count, listing, printable, shell_word
from dibs.worklog.writer import Job, RefUpdate
from dibs.workspace import Workspace


@dataclass(frozen=True)
class Switched:
    branch: str
    commit: str
    created: bool = False
    base: str = ""  # the branch that it is stacked on
    paths: Sequence[str] = ()  # the working files that changed
    warnings: Sequence[str] = ()

    def to_json(self) -> Json:
        return {**vars(self), "paths": list(self.paths), "warnings": list(self.warnings)}

    def describe(self) -> str:
        name = f"the new branch {printable(self.branch)}" if self.created else printable(self.branch)
        stacked = f", on top of {printable(self.base)}" if self.base else ""
        brought = (
            f" It changed {count(len(self.paths), 'file')}: {listing(self.paths)}." if self.paths else ""
        )
        return f"You now work for {name}{stacked}: `dibs commit` goes to it. HEAD has not moved.{brought}"


def switch(
    workspace: Workspace, caller: Actor, name: str, *, create: bool = False, base: str = ""
) -> Switched:
    """A ``base`` is where a new branch starts. An existing one is moved onto it.

    Raises ``Refused`` if what the branch has conflicts with what the files hold.
    """
    done = changing.retried(lambda: _switch(workspace, caller, name, create, base))
    journal.record(workspace, "switch", caller, branch=done.branch, paths=list(done.paths[:100]))
    return done


def bring_in(workspace: Workspace, caller: Actor, before: Applied, name: str) -> list[str]:
    """Put into the files what an existing branch has and they lack. Nobody's choice changes."""
    after = changing.with_all_of(workspace.repo, knowing(workspace.repo, before, name), name)
    return changing.change(workspace, caller, before, after, Job("switch"))


def with_subagents_staying(workspace: Workspace, applied: Applied, parent: Actor) -> Applied:
    """A subagent starts on its parent's branch, and does not follow when the parent switches."""
    for life in actors.live(workspace.local.snapshot()) if parent.session else ():
        if is_parent(parent, life.actor):
            applied = applied.with_choice(life.actor, applied.branch_of(life.actor))
    return applied


def knowing(repo: Repo, applied: Applied, name: str, tip: str = "") -> Applied:
    """With a record of a branch that may have been made without dibs. It is not in the files yet."""
    if applied.named(name):
        return applied
    tip = tip or commit_of(repo.root, refs.HEADS + name)
    return applied.with_branches([Branch(name, tip, has_commits=not is_ancestor(repo, tip, applied.head))])


def stacked_on(repo: Repo, applied: Applied, name: str, base: str) -> tuple[str, Applied]:
    """The base's commit, and the record with the base as the branch's parent if it is a branch itself."""
    onto, branch = _commit(repo, base), applied.named(name) or Branch()
    full_name = os.fsdecode(try_git(repo.root, "rev-parse", "--symbolic-full-name", base) or b"").strip()
    is_a_branch = full_name.startswith((refs.HEADS, refs.REMOTES)) and full_name != refs.HEADS + repo.branch()
    parent = refs.short_name(full_name) if is_a_branch else ""
    if name in (parent, *(each.name for each in applied.stack_of(parent))):
        raise DibsError(f"{printable(base)} lies on {printable(name)}, so it cannot be its base")
    if parent and not refs.is_remote(full_name):
        applied = knowing(repo, applied, parent)
    return onto, applied.with_branches([replace(branch, parent=parent)])


def _switch(workspace: Workspace, caller: Actor, name: str, create: bool, base: str) -> Switched:
    repo, before = workspace.repo, state.load(workspace)
    after = with_subagents_staying(workspace, before, caller)
    if name in (repo.branch(), refs.DETACHED) and not create:
        if base:
            raise DibsError(
                f"{printable(name)} is checked out, so --base cannot move it; use `dibs sync --rebase REF`"
            )
        changing.change(workspace, caller, before, after.with_choice(caller, ""), Job("switch"))
        return Switched(repo.branch(), before.head)
    destination.check_name(repo, name)
    destination.require_not_checked_out(repo, name)
    old, tracked, warnings = commit_of(repo.root, refs.HEADS + name), "", []
    if old and create:
        raise DibsError(
            f"a branch named {printable(name)} exists already; use `dibs switch {shell_word(name)}`"
        )
    if not before.head:
        raise DibsError("HEAD has no commit yet, on which a branch could start; commit something first")
    if create:
        start = (
            starting.StartPoint(_commit(repo, base))
            if base
            else starting.point_for(workspace, before.head, caller)
        )
        tip, warnings = start.commit, list(filter(None, [start.describe(name)]))
        after = after.without(name).with_branches([Branch(name, tip, base="" if base else tip)])
    elif old:
        tip, after = old, knowing(repo, after, name)
    else:
        tracked = _on_a_remote(repo, name)
        tip = _commit(repo, tracked)
        after = knowing(repo, after.without(name), name, tip)
    if base:
        tip, after = _moved(repo, after, name, base)
    after = changing.with_all_of(repo, after, name).with_choice(caller, name)
    job = Job("switch")
    if tip != old:
        how = (
            f"rebase (dibs switch): onto {base}"
            if old
            else f"branch: Created from {base or tracked or 'HEAD'}"
        )
        job = replace(job, refs=[RefUpdate(refs.HEADS + name, old, tip)], message=how)
    restored = {change.path for branch in after.stack_of(name) for change in branch.changes}
    paths = changing.change(workspace, caller, before, after, job, restored)
    if tracked:
        try_git(repo.root, "branch", f"--set-upstream-to={tracked}", name)
    return Switched(name, tip, create, (after.named(name) or Branch()).parent, paths, warnings)


def _moved(repo: Repo, applied: Applied, name: str, base: str) -> tuple[str, Applied]:
    """The branch's tip once its commits, if it has any, lie on the base, and the record of that."""
    was = applied.named(name) or Branch()
    onto, after = stacked_on(repo, applied, name, base)
    try:
        tip = copying.copied(repo, copying.commits_of(repo, applied, was, onto), onto)
    except CopyFailed as failure:
        raise Refused(
            f"Nothing was changed: {failure.commit.shown} conflicts with {printable(base)} "
            f"in {listing(failure.paths)}. To resolve that in a private tree: "
            f"`dibs sync --branch {shell_word(name)} --onto {shell_word(base)}`",
            {"conflicts": [{"path": path, "branches": [], "actors": []} for path in failure.paths]},
        ) from None
    return tip, after.with_branches([replace(after.named(name) or was, tip=tip, held="", base="")])


def _commit(repo: Repo, revision: str) -> str:
    if commit := commit_of(repo.root, revision):
        return commit
    raise DibsError(f"{revision[:200]!r} names no commit; see `git branch -a`")


def _on_a_remote(repo: Repo, name: str) -> str:
    """As in git, a branch that just one remote has is made from that."""
    candidates = [f"{refs.REMOTES}{remote}/{name}" for remote in Config(repo).remotes()]
    listed = git(repo.root, "for-each-ref", "--format=%(refname)", *candidates) if candidates else b""
    found = [each for each in os.fsdecode(listed).split() if each in candidates]
    if len(found) == 1:
        return refs.short_name(found[0])
    start = f" --base {shell_word(refs.short_name(found[0]))}" if found else ""
    raise DibsError(
        f"there is no branch {name[:200]!r}; make it with `dibs switch -c {shell_word(name)}{start}`"
    )
